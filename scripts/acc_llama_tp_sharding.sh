#!/usr/bin/env bash
# Llama with tensor parallel and sharding stage 1.
source "$(dirname "$0")/recipes.sh"

pretrain 4 "${llama[@]}" --mp_degree 2 --sharding_degree 2 --use_sharding true --micro_batch_size 3 "$@"
