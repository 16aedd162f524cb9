#!/usr/bin/env bash
# Ring context parallel on three ranks, so that a rank has two different neighbours.
source "$(dirname "$0")/recipes.sh"

pretrain 3 "${context[@]}" --sep_degree 3 --ring_attention true "$@"
