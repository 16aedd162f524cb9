#!/usr/bin/env bash
# Recompute the attention scores in the backward pass.
source "$(dirname "$0")/common.sh"

pretrain 1 --use_recompute true --recompute_granularity core_attn "$@"
