#!/usr/bin/env bash
# Segment parallel without its correction.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${context[@]}" --sep_degree 2 "$@"
