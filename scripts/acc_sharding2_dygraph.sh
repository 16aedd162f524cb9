#!/usr/bin/env bash
# Sharding stage 2 on two ranks: the optimizer's state and the gradients are split.
source "$(dirname "$0")/common.sh"

pretrain 2 --sharding_degree 2 --use_sharding true --sharding_stage 2 "$@"
