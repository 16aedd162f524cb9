#!/usr/bin/env bash
# PaddleNLP's Trainer on one card.
source "$(dirname "$0")/recipes_trainer.sh"

trainer 1 "${trainer_llama[@]}" "$@"
