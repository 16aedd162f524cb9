#!/usr/bin/env bash
# Llama with tied embeddings and one key/value head, on one card.
source "$(dirname "$0")/recipes.sh"

pretrain 1 "${llama_tied[@]}" --use_recompute true --recompute_granularity full_attn "$@"
