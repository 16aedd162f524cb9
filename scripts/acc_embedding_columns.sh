#!/usr/bin/env bash
# An embedding with its weight split by columns, against the serial layer.
source "$(dirname "$0")/common.sh"

launch 2 embedding --split columns "$@"
