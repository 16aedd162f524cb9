#!/usr/bin/env bash
# Dropout under tensor parallel, with Paddle's seeds.
source "$(dirname "$0")/recipes.sh"

pretrain 2 "${dropout[@]}" --mp_degree 2 "$@"
