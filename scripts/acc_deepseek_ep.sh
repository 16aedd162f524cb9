#!/usr/bin/env bash
# DeepSeek-V2 with half of the experts on each rank.
source "$(dirname "$0")/recipes_moe.sh"

pretrain 2 "${deepseek[@]}" "${expert_parallel[@]}" --corrections "$deepseek_corrections,expert_gradients" "$@"
