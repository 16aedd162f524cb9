#!/usr/bin/env bash
# The full-size GPT in float16, on one GPU.
source "$(dirname "$0")/recipes_amp.sh"

pretrain 1 "${full_amp[@]}" --report_shards 2 "$@"
