#!/usr/bin/env bash
# Tensor parallel on two ranks, dynamic graph.
source "$(dirname "$0")/common.sh"

pretrain 2 --mp_degree 2 "$@"
