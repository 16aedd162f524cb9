#!/usr/bin/env bash
# Tensor and sequence parallel on two ranks, dynamic graph.
source "$(dirname "$0")/common.sh"

pretrain 2 --mp_degree 2 --sequence_parallel true "$@"
