#!/usr/bin/env bash
# Train the plan that the rule-based tuner picks for two devices.
source "$(dirname "$0")/common.sh"

FLAGS_enable_pir_api=0 prepare tuner "${recipe[@]}" "$@" \
  --cluster_devices 2 --save_plan "$scratch/plan.json"
pretrain 2 --graph static --mp_degree 2 --mp_plan "$scratch/plan.json" "$@"
