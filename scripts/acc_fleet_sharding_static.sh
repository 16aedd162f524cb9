#!/usr/bin/env bash
# Sharding through fleet's static meta-optimizer, which deals out whole parameters.
source "$(dirname "$0")/common.sh"

export FLAGS_enable_pir_api=0
pretrain 2 --graph static --parallel_api fleet --sharding_degree 2 --use_sharding true "$@"
