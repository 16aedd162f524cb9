#!/usr/bin/env bash
# An embedding with its input split by rows, against the serial layer.
source "$(dirname "$0")/common.sh"

launch 2 embedding --split data "$@"
