#!/usr/bin/env bash
# Llama with data and pipeline parallel, batched sends, and the loss scaled after the backward pass.
source "$(dirname "$0")/recipes.sh"

pretrain 4 "${llama[@]}" --dp_degree 2 --pp_degree 2 --micro_batch_size 2 \
  --fleet_options pp_configs.use_batch_p2p_comm,pp_configs.delay_scale_loss "$@"
