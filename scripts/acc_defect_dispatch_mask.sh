#!/usr/bin/env bash
# Known defect: a gradient flows through the boolean mask that dispatches tokens to experts.
source "$(dirname "$0")/recipes_moe.sh"

uncorrected deepseek_v2 moe_dispatch_mask "$deepseek_corrections" "$@"
