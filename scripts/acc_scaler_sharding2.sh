#!/usr/bin/env bash
# GradScaler with sharding stage 2, where each rank unscales only the gradients that it keeps.
source "$(dirname "$0")/recipes_amp.sh"

pretrain 2 "${scaler[@]}" --sharding_degree 2 --use_sharding true --sharding_stage 2 "$@"
