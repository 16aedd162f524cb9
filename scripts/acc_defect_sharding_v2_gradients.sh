#!/usr/bin/env bash
# Sharding v2 without `main_grad`.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${llama[@]}" --sharding_degree 2 --use_sharding true --split_param true "$@"
