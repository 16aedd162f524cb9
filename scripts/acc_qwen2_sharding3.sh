#!/usr/bin/env bash
# Qwen2 with sharding stage 3 on three ranks, which must pad their slices.
source "$(dirname "$0")/recipes.sh"

pretrain 3 "${qwen2[@]}" --sharding_degree 3 --use_sharding true --sharding_stage 3 --micro_batch_size 2 \
  --report_whole_batch true --corrections stage3_weight_decay "$@"
