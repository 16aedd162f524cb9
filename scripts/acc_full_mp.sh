#!/usr/bin/env bash
# The full-size model. Tensor parallel, static graph.
source "$(dirname "$0")/common.sh"

pretrain 2 "${full_size[@]}" --graph static --mp_degree 2 "$@"
