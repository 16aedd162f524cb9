#!/usr/bin/env bash
# Data parallel on distributed tensors, dynamic graph.
source "$(dirname "$0")/common.sh"

pretrain 2 --parallel_api auto --dp_degree 2 "$@"
