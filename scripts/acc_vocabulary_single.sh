#!/usr/bin/env bash
# The GPT on its whole vocabulary, on one card.
source "$(dirname "$0")/recipes.sh"

pretrain 1 "${vocabulary[@]}" "$@"
