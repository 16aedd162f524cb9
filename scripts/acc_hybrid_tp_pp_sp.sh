#!/usr/bin/env bash
# Four ranks: two pipeline stages, each with tensor and sequence parallel.
source "$(dirname "$0")/common.sh"

pretrain 4 "${tp_pp_sp[@]}" --micro_batch_size 4 --corrections pipeline_tied_norm "$@"
