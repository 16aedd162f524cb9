#!/usr/bin/env bash
# Llama with sharding v2 on three ranks, which cut its buffer in the middle of tensors.
source "$(dirname "$0")/recipes.sh"

pretrain 3 "${llama[@]}" --sharding_degree 3 --use_sharding true --split_param true --main_grad true \
  --micro_batch_size 2 --report_whole_batch true "$@"
