#!/usr/bin/env bash
# Tensor parallel with one key/value head, with only its crash corrected.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${llama_tied[@]}" --mp_degree 2 --corrections llama_kv_repeat "$@"
