#!/usr/bin/env bash
# Known defect: Qwen2-MoE ignores norm_topk_prob.
source "$(dirname "$0")/recipes_moe.sh"

uncorrected qwen2_moe qwen_topk_norm "$qwen_corrections" "$@"
