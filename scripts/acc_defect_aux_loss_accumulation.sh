#!/usr/bin/env bash
# Known defect: DeepSeek's auxiliary loss counts in full for each micro-batch.
source "$(dirname "$0")/recipes_moe.sh"

pretrain 1 "${deepseek[@]}" --corrections "$deepseek_corrections" --micro_batch_size 4 "$@"
