# shellcheck shell=bash disable=SC2034
# Sourced in place of common.sh by the runs in mixed precision.
source "$(dirname "${BASH_SOURCE[0]}")/recipes.sh"

amp_llama=("${searching[@]}" --model_type llama --intermediate_size 96 --use_amp true --grad_clip 2.2)

# In float32, so that the usual limits hold. The scale doubles after step 3. The overflow of step 5 alone does not
# lower it, and starts the count of good steps again. Steps 8 and 9 halve it, 10 and 11 again, and 14 doubles it.
scaler=(
  "${amp_llama[@]}" --amp_level O0 --max_steps 18 --decay_steps 18
  --incr_every_n_steps 3 --decr_every_n_nan_or_inf 2 --overflow_steps "5,8,9,10,11"
)

# At this rate no single update can move a norm's weight in bfloat16. Only its master weight adds them up.
bfloat16=("${amp_llama[@]}" --amp_level O2 --amp_dtype bfloat16 --emulate_amp true --max_lr 1.5e-3)

float16=("${amp_llama[@]}" --amp_level O2 --emulate_amp true --incr_every_n_steps 4 --scale_loss 1024 --overflow_steps 6)

# On GPUs only: float16 at level O1, with the scale and the lists of the 2021 suite.
full_amp=("${full_size[@]}" --use_amp true)
