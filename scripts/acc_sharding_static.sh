#!/usr/bin/env bash
# Data parallel on two ranks with the optimizer's state split between them, static graph.
source "$(dirname "$0")/common.sh"

pretrain 2 --graph static --sharding_degree 2 --use_sharding true "$@"
