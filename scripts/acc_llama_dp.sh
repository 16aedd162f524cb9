#!/usr/bin/env bash
# Llama with data parallel, row by row, recomputing the core of the attention.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${llama[@]}" --dp_degree 2 --micro_batch_size 1 --use_recompute true \
  --recompute_granularity core_attn "$@"
