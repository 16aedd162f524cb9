#!/usr/bin/env bash
# Three stages of two chunks each. With six micro-batches Paddle alternates forward and backward.
source "$(dirname "$0")/recipes.sh"

pretrain 3 "${llama[@]}" --pp_degree 3 --virtual_pp_degree 2 --micro_batch_size 2 "$@"
