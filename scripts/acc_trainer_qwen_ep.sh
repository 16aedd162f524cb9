#!/usr/bin/env bash
# PaddleNLP's Trainer with expert parallel.
source "$(dirname "$0")/recipes_trainer.sh"

trainer 2 "${trainer_qwen[@]}" "${expert_parallel[@]}" --corrections "$qwen_corrections,expert_gradients" "$@"
