#!/usr/bin/env bash
# bfloat16 at level O2 with master weights, on one card. Emulated on a CPU.
source "$(dirname "$0")/recipes_amp.sh"

pretrain 1 "${bfloat16[@]}" --report_shards 2 "$@"
