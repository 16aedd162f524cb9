#!/usr/bin/env bash
# DeepSeek-V2 on one card.
source "$(dirname "$0")/recipes_moe.sh"

pretrain 1 "${deepseek[@]}" --corrections "$deepseek_corrections" --report_shards 2 "$@"
