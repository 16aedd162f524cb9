#!/usr/bin/env bash
# Known defect: the static sharding optimizer leaves mp rank 1 out of the global norm.
source "$(dirname "$0")/common.sh"

export FLAGS_enable_pir_api=0
pretrain 2 --graph static --parallel_api fleet --mp_degree 2 "$@"
