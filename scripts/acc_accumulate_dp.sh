#!/usr/bin/env bash
# Uneven loss masks on two ranks, each accumulating two micro-batches.
source "$(dirname "$0")/common.sh"

pretrain 2 --uneven_masks true --dp_degree 2 --micro_batch_size 2 "$@"
