#!/usr/bin/env bash
# Qwen2 on one card.
source "$(dirname "$0")/recipes.sh"

pretrain 1 "${qwen2[@]}" --report_shards 2 "$@"
