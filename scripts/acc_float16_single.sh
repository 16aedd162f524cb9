#!/usr/bin/env bash
# float16 at level O2 with master weights and a loss scale, on one card. Emulated on a CPU.
source "$(dirname "$0")/recipes_amp.sh"

pretrain 1 "${float16[@]}" --report_shards 2 "$@"
