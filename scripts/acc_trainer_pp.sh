#!/usr/bin/env bash
# PaddleNLP's Trainer with a pipeline of two stages.
source "$(dirname "$0")/recipes_trainer.sh"

trainer 2 "${trainer_llama[@]}" --pp_degree 2 "$@"
