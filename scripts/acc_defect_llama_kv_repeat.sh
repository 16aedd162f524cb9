#!/usr/bin/env bash
# Tensor parallel with one key/value head, uncorrected.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${llama_tied[@]}" --mp_degree 2 "$@"
