#!/usr/bin/env bash
# Low-rank adapters on one card.
source "$(dirname "$0")/recipes.sh"

pretrain 1 "${lora[@]}" "$@"
