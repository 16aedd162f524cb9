#!/usr/bin/env bash
# The vocabulary split by fleet's static meta-optimizer.
source "$(dirname "$0")/recipes.sh"

export FLAGS_enable_pir_api=0
pretrain 2 "${vocabulary[@]}" --graph static --parallel_api fleet --mp_degree 2 --corrections static_mp_norm "$@"
