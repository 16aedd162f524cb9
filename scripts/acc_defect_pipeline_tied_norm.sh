#!/usr/bin/env bash
# Known defect: the pipeline counts the tied embedding twice in the global norm.
source "$(dirname "$0")/common.sh"

pretrain 2 --pp_degree 2 --micro_batch_size 4 "$@"
