#!/usr/bin/env bash
# Llama with tensor, pipeline and sequence parallel, and the loss over split logits.
source "$(dirname "$0")/recipes.sh"

pretrain 4 "${llama[@]}" --mp_degree 2 --pp_degree 2 --sequence_parallel true --micro_batch_size 4 \
  --tensor_parallel_output true --main_grad true "$@"
