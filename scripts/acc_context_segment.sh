#!/usr/bin/env bash
# Segment parallel beside data parallel.
source "$(dirname "$0")/recipes.sh"

pretrain 4 "${context[@]}" --sep_degree 2 --dp_degree 2 --corrections segment_exchange "$@"
