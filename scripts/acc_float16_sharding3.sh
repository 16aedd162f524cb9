#!/usr/bin/env bash
# float16 at level O2 with sharding stage 3. Emulated on a CPU.
source "$(dirname "$0")/recipes_amp.sh"

pretrain 2 "${float16[@]}" "${sharding_v1[@]}" --sharding_stage 3 --corrections stage3_weight_decay "$@"
