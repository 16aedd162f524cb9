#!/usr/bin/env bash
# Qwen2 with a pipeline and sharding v2, which reduces each buffer as soon as its gradients are there.
source "$(dirname "$0")/recipes.sh"

pretrain 4 "${qwen2[@]}" --pp_degree 2 --sharding_degree 2 --use_sharding true --split_param true --main_grad true \
  --micro_batch_size 2 --fleet_options pp_configs.sharding_comm_overlap "$@"
