#!/usr/bin/env bash
# Four ranks: two data-parallel replicas, each with tensor parallel.
source "$(dirname "$0")/common.sh"

pretrain 4 --dp_degree 2 --mp_degree 2 "$@"
