#!/usr/bin/env bash
# The full-size model. Sharded optimizer state, static graph.
source "$(dirname "$0")/common.sh"

pretrain 2 "${full_size[@]}" --graph static --sharding_degree 2 --use_sharding true "$@"
