#!/usr/bin/env bash
# The full-size GPT in float16, with data parallel.
source "$(dirname "$0")/recipes_amp.sh"

pretrain 2 "${full_amp[@]}" --dp_degree 2 "$@"
