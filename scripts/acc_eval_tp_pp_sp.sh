#!/usr/bin/env bash
# The same evaluation on two pipeline stages, each with tensor and sequence parallel.
source "$(dirname "$0")/common.sh"

evaluate 4 --vocab_size 999 "${tp_pp_sp[@]}" "$@"
