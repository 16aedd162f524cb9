#!/usr/bin/env bash
# The loss over split logits, with sequence parallel and accumulation.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${vocabulary[@]}" --mp_degree 2 --tensor_parallel_output true --sequence_parallel true \
  --micro_batch_size 4 "$@"
