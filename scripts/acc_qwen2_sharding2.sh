#!/usr/bin/env bash
# Qwen2 with sharding stage 2 and accumulation.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${qwen2[@]}" --sharding_degree 2 --use_sharding true --sharding_stage 2 --micro_batch_size 3 "$@"
