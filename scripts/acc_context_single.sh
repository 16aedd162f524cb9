#!/usr/bin/env bash
# Llama without padding, on one card.
source "$(dirname "$0")/recipes.sh"

pretrain 1 "${context[@]}" --report_shards 2 "$@"
