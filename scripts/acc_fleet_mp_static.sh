#!/usr/bin/env bash
# Tensor parallel through fleet's static sharding optimizer, as the 2021 suite ran it.
source "$(dirname "$0")/common.sh"

export FLAGS_enable_pir_api=0
pretrain 2 --graph static --parallel_api fleet --mp_degree 2 --corrections static_mp_norm "$@"
