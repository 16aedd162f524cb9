#!/usr/bin/env bash
# Recompute whole decoder layers in the backward pass.
source "$(dirname "$0")/common.sh"

pretrain 1 --use_recompute true --recompute_granularity full_attn "$@"
