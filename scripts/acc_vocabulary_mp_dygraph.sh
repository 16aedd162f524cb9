#!/usr/bin/env bash
# The vocabulary split four ways in dygraph, so that an offset is more than one slice's length.
source "$(dirname "$0")/recipes.sh"

pretrain 4 "${vocabulary[@]}" --mp_degree 4 "$@"
