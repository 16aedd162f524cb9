#!/usr/bin/env bash
# PaddleNLP's Trainer with Qwen2-MoE on one card.
source "$(dirname "$0")/recipes_trainer.sh"

trainer 1 "${trainer_qwen[@]}" --corrections "$qwen_corrections" "$@"
