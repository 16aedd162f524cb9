#!/usr/bin/env bash
# Virtual Head Attention on one card: the reference of its recipe.
source "$(dirname "$0")/common.sh"

pretrain 1 "${vha[@]}" --report_shards 2 "$@"
