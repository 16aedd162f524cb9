#!/usr/bin/env bash
# bfloat16 at level O2 with tensor parallel. Emulated on a CPU.
source "$(dirname "$0")/recipes_amp.sh"

pretrain 2 "${bfloat16[@]}" --mp_degree 2 "$@"
