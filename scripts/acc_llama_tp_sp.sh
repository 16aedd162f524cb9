#!/usr/bin/env bash
# Llama with tensor and sequence parallel, recomputing whole layers.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${llama[@]}" --mp_degree 2 --sequence_parallel true --micro_batch_size 4 --use_recompute true \
  --recompute_granularity full "$@"
