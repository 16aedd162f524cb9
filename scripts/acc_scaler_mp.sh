#!/usr/bin/env bash
# GradScaler with tensor parallel: only rank 1 overflows, and both must skip.
source "$(dirname "$0")/recipes_amp.sh"

pretrain 2 "${scaler[@]}" --mp_degree 2 "$@"
