#!/usr/bin/env bash
# Low-rank adapters with tensor parallel.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${lora[@]}" --mp_degree 2 "$@"
