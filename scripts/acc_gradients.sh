#!/usr/bin/env bash
# Every model family on one card, against finite differences and the formulas of its routing.
source "$(dirname "$0")/recipes_moe.sh"

launch 1 gradients --corrections "$mixtral_corrections,$qwen_corrections,$deepseek_corrections" "$@"
