#!/usr/bin/env bash
# PaddleNLP's Trainer in float16, with two skipped steps. Emulated on a CPU.
source "$(dirname "$0")/recipes_trainer.sh"

trainer 1 "${trainer_float16[@]}" "$@"
