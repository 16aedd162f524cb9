#!/usr/bin/env bash
# Qwen2-MoE on one card.
source "$(dirname "$0")/recipes_moe.sh"

pretrain 1 "${qwen[@]}" --corrections "$qwen_corrections" --report_shards 2 "$@"
