#!/usr/bin/env bash
# bfloat16 at level O2 with sharded master weights, accumulating in float32. Emulated on a CPU.
source "$(dirname "$0")/recipes_amp.sh"

pretrain 2 "${bfloat16[@]}" --sharding_degree 2 --use_sharding true --main_grad true --micro_batch_size 2 "$@"
