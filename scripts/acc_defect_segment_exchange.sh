#!/usr/bin/env bash
# Segment parallel without its correction.
source "$(dirname "$0")/recipes.sh"

# The defect reads memory that nothing has written. Here that is always zero, so that the run repeats.
export FLAGS_use_system_allocator=1 MALLOC_PERTURB_=255
pretrain 2 "${context[@]}" --sep_degree 2 "$@"
