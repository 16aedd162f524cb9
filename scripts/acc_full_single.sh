#!/usr/bin/env bash
# The full-size model. One card, dynamic graph.
source "$(dirname "$0")/common.sh"

pretrain 1 "${full_size[@]}" --report_shards 2 "$@"
