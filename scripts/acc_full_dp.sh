#!/usr/bin/env bash
# The full-size model. Data parallel, dynamic graph.
source "$(dirname "$0")/common.sh"

pretrain 2 "${full_size[@]}" --dp_degree 2 "$@"
