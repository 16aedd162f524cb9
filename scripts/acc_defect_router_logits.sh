#!/usr/bin/env bash
# Known defect: Qwen2-MoE crashes when asked for its load-balancing loss.
source "$(dirname "$0")/recipes_moe.sh"

uncorrected qwen2_moe qwen_router_logits "$qwen_corrections" "$@"
