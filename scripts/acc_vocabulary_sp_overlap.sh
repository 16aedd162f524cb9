#!/usr/bin/env bash
# Sequence parallel whose reduce-scatter overlaps the backward pass.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${vocabulary[@]}" --mp_degree 2 --sequence_parallel true \
  --fleet_options mp_configs.sp_async_reduce_scatter,mp_configs.recompute_allgather "$@"
