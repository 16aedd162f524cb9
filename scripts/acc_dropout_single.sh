#!/usr/bin/env bash
# The GPT with dropout, on one card.
source "$(dirname "$0")/recipes.sh"

pretrain 1 "${dropout[@]}" "$@"
