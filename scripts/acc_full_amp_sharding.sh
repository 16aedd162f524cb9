#!/usr/bin/env bash
# The full-size GPT in float16, with sharding in a static graph.
source "$(dirname "$0")/recipes_amp.sh"

pretrain 2 "${full_amp[@]}" --graph static --sharding_degree 2 --use_sharding true "$@"
