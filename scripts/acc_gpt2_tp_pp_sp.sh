#!/usr/bin/env bash
# Pretrained GPT-2 on two pipeline stages, each with tensor and sequence parallel.
source "$(dirname "$0")/common.sh"

evaluate 4 "${gpt2[@]}" "${tp_pp_sp[@]}" "$@"
