#!/usr/bin/env bash
# Tensor parallel on two ranks, static graph.
source "$(dirname "$0")/common.sh"

pretrain 2 --graph static --mp_degree 2 "$@"
