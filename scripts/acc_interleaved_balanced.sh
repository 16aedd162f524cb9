#!/usr/bin/env bash
# The schedule that runs the forward passes first, in the variant that evens out memory.
source "$(dirname "$0")/recipes.sh"

pretrain 3 "${llama[@]}" --pp_degree 3 --virtual_pp_degree 2 --micro_batch_size 3 \
  --fleet_options pp_configs.best_unbalanced_scheduler "$@"
