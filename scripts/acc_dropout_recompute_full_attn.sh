#!/usr/bin/env bash
# Reentrant recompute must draw the same masks again.
source "$(dirname "$0")/recipes.sh"

pretrain 1 "${dropout[@]}" --use_recompute true --recompute_granularity full_attn "$@"
