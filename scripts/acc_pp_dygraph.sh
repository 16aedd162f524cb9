#!/usr/bin/env bash
# Two pipeline stages, two micro-batches.
source "$(dirname "$0")/common.sh"

pretrain 2 --pp_degree 2 --micro_batch_size 4 --corrections pipeline_tied_norm "$@"
