#!/usr/bin/env bash
# Known defect: GPTForCausalLM recomputes nothing at the granularity `full`.
source "$(dirname "$0")/common.sh"

pretrain 1 --use_recompute true --recompute_granularity full "$@"
