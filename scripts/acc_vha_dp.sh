#!/usr/bin/env bash
# Virtual Head Attention, data parallel on two ranks.
source "$(dirname "$0")/common.sh"

pretrain 2 "${vha[@]}" --dp_degree 2 "$@"
