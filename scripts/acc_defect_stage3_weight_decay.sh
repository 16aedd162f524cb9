#!/usr/bin/env bash
# Known defect: sharding stage 3 drops the weight decay of every parameter that it slices.
source "$(dirname "$0")/common.sh"

pretrain 2 --sharding_degree 2 --use_sharding true --sharding_stage 3 "$@"
