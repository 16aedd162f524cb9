#!/usr/bin/env bash
# Tensor parallel whose all-reduce overlaps the backward pass, and which syncs the whole parameters.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${vocabulary[@]}" --mp_degree 2 \
  --fleet_options mp_configs.mp_async_allreduce,mp_configs.mp_skip_c_identity,mp_configs.sync_grad,mp_configs.sync_moment "$@"
