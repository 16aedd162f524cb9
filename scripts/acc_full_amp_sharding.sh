#!/usr/bin/env bash
# The full-size GPT in float16, with fleet's static sharding optimizer.
source "$(dirname "$0")/recipes_amp.sh"

export FLAGS_enable_pir_api=0
pretrain 2 "${full_amp[@]}" --graph static --parallel_api fleet --sharding_degree 2 --use_sharding true "$@"
