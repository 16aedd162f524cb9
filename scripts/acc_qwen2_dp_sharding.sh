#!/usr/bin/env bash
# Qwen2 with data parallel beside sharding stage 1, on fused buffers.
source "$(dirname "$0")/recipes.sh"

pretrain 4 "${qwen2[@]}" --dp_degree 2 --sharding_degree 2 --use_sharding true --report_whole_batch true \
  --main_grad true --fleet_options sharding_configs.tensor_fusion "$@"
