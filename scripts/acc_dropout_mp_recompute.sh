#!/usr/bin/env bash
# Recompute must restore each mp rank's own generator too.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${dropout[@]}" --mp_degree 2 --use_recompute true --recompute_granularity full_attn "$@"
