#!/usr/bin/env bash
# A tensor-parallel checkpoint, resumed under the same layout, without its correction.
source "$(dirname "$0")/recipes.sh"

reshard tensor_parallel tensor_parallel "$@"
