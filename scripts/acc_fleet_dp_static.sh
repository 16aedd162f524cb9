#!/usr/bin/env bash
# Data parallel through fleet's static meta-optimizer.
source "$(dirname "$0")/common.sh"

export FLAGS_enable_pir_api=0
pretrain 2 --graph static --parallel_api fleet --dp_degree 2 "$@"
