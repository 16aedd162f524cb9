#!/usr/bin/env bash
# The rule-based tuner's plan for a simulated machine with eight devices.
source "$(dirname "$0")/common.sh"

export FLAGS_enable_pir_api=0
launch 1 tuner --cluster_devices 8 --global_batch_size 8 --max_seq_len 512 --max_lr 1e-5 --grad_clip 0.2 "$@"
