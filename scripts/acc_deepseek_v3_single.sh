#!/usr/bin/env bash
# DeepSeek-V3 on one card.
source "$(dirname "$0")/recipes_moe.sh"

pretrain 1 "${deepseek[@]}" --model_type deepseek_v3 --corrections "$deepseek_corrections" "$@"
