#!/usr/bin/env bash
# Llama with sharding stage 2 and accumulation.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${llama[@]}" --sharding_degree 2 --use_sharding true --sharding_stage 2 --micro_batch_size 3 "$@"
