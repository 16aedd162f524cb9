#!/usr/bin/env bash
# Llama on one card.
source "$(dirname "$0")/recipes.sh"

pretrain 1 "${llama[@]}" --report_shards 2 "$@"
