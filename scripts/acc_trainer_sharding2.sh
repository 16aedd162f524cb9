#!/usr/bin/env bash
# PaddleNLP's Trainer with sharding stage 2.
source "$(dirname "$0")/recipes_trainer.sh"

trainer 2 "${trainer_llama[@]}" "${sharding_v1[@]}" --sharding_stage 2 "$@"
