#!/usr/bin/env bash
# Tensor parallel with fewer key/value heads than ranks.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${llama_tied[@]}" --mp_degree 2 --corrections llama_kv_repeat,llama_kv_gradients "$@"
