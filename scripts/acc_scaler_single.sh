#!/usr/bin/env bash
# GradScaler on one card.
source "$(dirname "$0")/recipes_amp.sh"

pretrain 1 "${scaler[@]}" --report_shards 2 "$@"
