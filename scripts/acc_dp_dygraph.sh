#!/usr/bin/env bash
# Data parallel on two ranks, dynamic graph. Each rank logs the loss of its own shard.
source "$(dirname "$0")/common.sh"

pretrain 2 --graph dygraph --dp_degree 2 "$@"
