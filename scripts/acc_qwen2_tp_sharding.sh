#!/usr/bin/env bash
# Qwen2 with tensor and sequence parallel, and sharding stage 1.
source "$(dirname "$0")/recipes.sh"

pretrain 4 "${qwen2[@]}" --mp_degree 2 --sharding_degree 2 --use_sharding true --micro_batch_size 3 \
  --sequence_parallel true "$@"
