#!/usr/bin/env bash
# Sharding stage 3 on two ranks: state, gradients and parameters are split.
source "$(dirname "$0")/common.sh"

pretrain 2 --sharding_degree 2 --use_sharding true --sharding_stage 3 --corrections stage3_weight_decay "$@"
