#!/usr/bin/env bash
# The vocabulary split by the static auto-parallel engine.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${vocabulary[@]}" --graph static --mp_degree 2 "$@"
