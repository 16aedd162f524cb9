#!/usr/bin/env bash
# Known defect: DeepSeek-V2 crashes with its default rotary embedding.
source "$(dirname "$0")/recipes_moe.sh"

launch 1 gradients --families deepseek_v2 --corrections "$deepseek_corrections" --model_options '{"rope_scaling": null}' "$@"
