#!/usr/bin/env bash
# Known defect: DeepSeek's auxiliary loss of a sequence is a constant.
source "$(dirname "$0")/recipes_moe.sh"

uncorrected deepseek_v2 moe_sequence_loss "$deepseek_corrections" "$@"
