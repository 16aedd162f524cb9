#!/usr/bin/env bash
# Known defect: the gate of Qwen2-MoE and DeepSeek crashes on the type of a cumulative sum.
source "$(dirname "$0")/recipes_moe.sh"

uncorrected deepseek_v2 moe_cumsum "$deepseek_corrections" "$@"
