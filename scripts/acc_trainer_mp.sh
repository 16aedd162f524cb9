#!/usr/bin/env bash
# PaddleNLP's Trainer with tensor and sequence parallel.
source "$(dirname "$0")/recipes_trainer.sh"

trainer 2 "${trainer_llama[@]}" --mp_degree 2 --sequence_parallel true "$@"
