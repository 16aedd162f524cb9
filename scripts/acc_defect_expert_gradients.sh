#!/usr/bin/env bash
# Known defect: the Trainer neither averages the experts' gradients nor clips by the whole norm.
source "$(dirname "$0")/recipes_trainer.sh"

trainer 2 "${trainer_qwen[@]}" "${expert_parallel[@]}" --corrections "$qwen_corrections" "$@"
