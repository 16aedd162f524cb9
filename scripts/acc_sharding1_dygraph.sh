#!/usr/bin/env bash
# Sharding stage 1 on two ranks: the optimizer's state is split.
source "$(dirname "$0")/common.sh"

pretrain 2 --sharding_degree 2 --use_sharding true --sharding_stage 1 "$@"
