#!/usr/bin/env bash
# Tensor parallel on distributed tensors, dynamic graph.
source "$(dirname "$0")/common.sh"

pretrain 2 --parallel_api auto --mp_degree 2 "$@"
