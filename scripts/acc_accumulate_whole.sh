#!/usr/bin/env bash
# Uneven loss masks in one whole batch: the reference of its recipe.
source "$(dirname "$0")/common.sh"

pretrain 1 --uneven_masks true --report_shards 2 "$@"
