#!/usr/bin/env bash
# float16 at level O2 with tensor parallel. Emulated on a CPU.
source "$(dirname "$0")/recipes_amp.sh"

pretrain 2 "${float16[@]}" --mp_degree 2 "$@"
