#!/usr/bin/env bash
# Data parallel on two ranks, static graph.
source "$(dirname "$0")/common.sh"

pretrain 2 --graph static --dp_degree 2 "$@"
