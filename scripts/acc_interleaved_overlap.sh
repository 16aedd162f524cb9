#!/usr/bin/env bash
# The alternating schedule, with sends and receives that overlap the computation.
source "$(dirname "$0")/recipes.sh"

pretrain 3 "${llama[@]}" --pp_degree 3 --virtual_pp_degree 2 --micro_batch_size 2 \
  --fleet_options pp_configs.overlap_p2p_comm "$@"
