#!/usr/bin/env bash
# Qwen2-MoE with half of the experts on each rank.
source "$(dirname "$0")/recipes_moe.sh"

pretrain 2 "${qwen[@]}" "${expert_parallel[@]}" --corrections "$qwen_corrections,expert_gradients" "$@"
