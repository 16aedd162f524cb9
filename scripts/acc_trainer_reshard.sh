#!/usr/bin/env bash
# PaddleNLP's Trainer saves a unified checkpoint under tensor parallel, and goes on from it under sharding.
source "$(dirname "$0")/recipes_trainer.sh"

trainer 2 "${trainer_llama[@]}" --mp_degree 2 "${stop[@]}" "$@"
trainer 2 "${trainer_llama[@]}" --sharding_degree 2 --use_sharding true "${go_on[@]}" "$@"
