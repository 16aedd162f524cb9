#!/usr/bin/env bash
# Two stages that share the embedding, uncorrected.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${llama_tied[@]}" --pp_degree 2 --micro_batch_size 4 "$@"
