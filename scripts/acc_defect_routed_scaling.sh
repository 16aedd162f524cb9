#!/usr/bin/env bash
# Known defect: DeepSeek's routed scaling factor applies in evaluation only.
source "$(dirname "$0")/recipes_moe.sh"

uncorrected deepseek_v2 moe_routed_scaling "$deepseek_corrections" "$@"
