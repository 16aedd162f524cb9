#!/usr/bin/env bash
# Mixtral with data parallel.
source "$(dirname "$0")/recipes_moe.sh"

pretrain 2 "${mixtral[@]}" --corrections "$mixtral_corrections" --dp_degree 2 "$@"
