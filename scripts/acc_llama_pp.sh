#!/usr/bin/env bash
# Llama on three stages, so that one is neither first nor last, recomputing whole layers.
source "$(dirname "$0")/recipes.sh"

pretrain 3 "${llama[@]}" --pp_degree 3 --micro_batch_size 3 --use_recompute true --recompute_granularity full "$@"
