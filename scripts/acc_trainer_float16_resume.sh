#!/usr/bin/env bash
# The same through a checkpoint, which must keep the master weights and the loss scale.
source "$(dirname "$0")/recipes_trainer.sh"

trainer 1 "${trainer_float16[@]}" "${stop[@]}" "$@"
trainer 1 "${trainer_float16[@]}" "${go_on[@]}" "$@"
