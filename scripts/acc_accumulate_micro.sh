#!/usr/bin/env bash
# Uneven loss masks in four accumulated micro-batches.
source "$(dirname "$0")/common.sh"

pretrain 1 --uneven_masks true --micro_batch_size 2 "$@"
