#!/usr/bin/env bash
# float16 at level O2 in a pipeline, accumulating in float32. Emulated on a CPU.
source "$(dirname "$0")/recipes_amp.sh"

pretrain 2 "${float16[@]}" --pp_degree 2 --micro_batch_size 4 --main_grad true "$@"
