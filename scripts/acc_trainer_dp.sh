#!/usr/bin/env bash
# PaddleNLP's Trainer with data parallel saves a plain checkpoint, and goes on from it with recompute.
source "$(dirname "$0")/recipes_trainer.sh"

trainer 2 "${trainer_llama[@]}" --dp_degree 2 --plain_checkpoint "${stop[@]}" "$@"
trainer 2 "${trainer_llama[@]}" --dp_degree 2 --plain_checkpoint --use_recompute true "${go_on[@]}" "$@"
