#!/usr/bin/env bash
# GradScaler in a pipeline: only the last stage overflows, and both must skip.
source "$(dirname "$0")/recipes_amp.sh"

pretrain 2 "${scaler[@]}" --pp_degree 2 --micro_batch_size 4 "$@"
