# shellcheck shell=bash disable=SC2034
# Sourced in place of common.sh by the runs of PaddleNLP's Trainer.
source "$(dirname "${BASH_SOURCE[0]}")/recipes_moe.sh"

# An epoch has 6 steps, so these 14 reach into the third.
trainer_llama=(
  "${searching[@]}" --model_type llama --intermediate_size 96 --padded_rows true --micro_batch_size 2 --max_steps 14
  --grad_clip 2.2
)
trainer_float16=(
  "${trainer_llama[@]}" --lr_decay_style linear --micro_batch_size 4
  --use_amp true --amp_level O2 --emulate_amp true --scale_loss 1024 --overflow_steps "3,10"
)
# Under the usual seed, one token is so near a tie between two experts that rounding could decide it.
trainer_qwen=("${qwen[@]}" --seed 1 --max_steps 6 --lr_decay_style paddle_polynomial)

# trainer RANKS [FLAG...]
trainer() {
  launch "$1" paddlenlp_trainer "${recipe[@]}" --output_dir "$scratch" "${@:2}"
}

# The second epoch's second step is the last before the checkpoint.
stop=(--stop_after 8)
go_on=(--resume_from_checkpoint "$scratch/checkpoint-8")
