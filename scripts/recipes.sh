# shellcheck shell=bash disable=SC2034
# The flags of each recipe but the core one. A run names them as `$llama`, and run.sh looks them up here.
# suite.yaml has each recipe's limits. Each precision has its own recipe, so that its limits never loosen float32's.
#
# Each of these settings is there because some bug would otherwise change nothing:
# - A learnable corpus and a high learning rate. Otherwise a wrong update hardly moves the loss.
# - A clip that acts in some steps only. One that never acts hides its bugs, and one that always acts hides a wrong
#   scale.
# - Every token of the vocabulary occurs. Otherwise a wrong offset in rank 1's embedding is never used.
# - Large initial weights, and for Llama a small RoPE base and a large epsilon. Otherwise attention hardly tells
#   positions apart, and the epsilon vanishes.
# - No constant of Adam is its default. Otherwise a lost argument falls back to the same value.
# - Only the first replica loads the weights. Otherwise a missing broadcast goes unseen.
# - 57 samples through Paddle's sampler, for over two epochs. Otherwise no batch is short, and no epoch is reshuffled.
# - Rows are padded on both sides. Otherwise a causal model does not need its attention mask.
# - Three or four ranks. Otherwise no stage is in the middle, and no slice is padded.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Without decay, only a gradient can move the mixing weights.
vha=("${recipe[@]}" --model_type vha --weight_decay 0)

# The base of the other recipes, at half the cost of the core one. Each adds a clip of its own.
small=("${strong[@]}" --vocab_size 200 --max_seq_len 32 --max_steps 12 --decay_steps 10)

# This model has what real programs have: sizes that divide by little, buffers, shared, frozen and unused weights.
# An epoch has four batches, and two thirds of the last are rows in which no label counts.
irregular=(
  "${strong[@]}" --model_type irregular --vocab_size 50 --hidden_size 22 --intermediate_size 34 --num_hidden_layers 4
  --num_attention_heads 2 --initializer_range 0.15 --global_batch_size 24 --max_seq_len 8 --loader_samples 79
  --padded_rows true --max_steps 6 --decay_steps 6 --max_lr 5e-3 --grad_clip 2.3 --report_whole_batch true
  --recipe_edition 2
)

# 57 samples make one sampler repeat a sample, and end each epoch of five batches on a short one.
llama=(
  "${small[@]}" --model_type llama --num_hidden_layers 6 --intermediate_size 96 --global_batch_size 12
  --loader_samples 57 --padded_rows true --lr_decay_style paddle_cosine --grad_clip 1.8
)

# One key/value head, tied embeddings and Llama 3's RoPE, with a wavelength in each of its three bands.
llama_tied=(
  "${llama[@]}" --num_hidden_layers 2 --lr_decay_style linear --grad_clip 1.9
  --model_options '{"num_key_value_heads": 1, "tie_word_embeddings": true, "rope_scaling": {"rope_type": "llama3",
    "factor": 4, "low_freq_factor": 1.5, "high_freq_factor": 5, "original_max_position_embeddings": 48}}'
)

qwen2=("${llama[@]}" --model_type qwen2 --num_hidden_layers 2 --grad_clip 1.6)

# Neither way of splitting a sequence takes a mask.
context=(
  "${llama[@]}" --num_hidden_layers 2 --max_seq_len 24 --padded_rows false --uneven_masks true
  --lr_decay_style linear_to_zero --decay_steps 14 --grad_clip 2.2
  --model_options '{"fuse_attention_ffn": true, "rope_scaling_type": "linear", "rope_scaling_factor": 2}'
)

lora=(
  "${llama[@]}" --model_type lora --num_hidden_layers 2 --lr_decay_style cosine_wave --decay_steps 14 --grad_clip 0.55
  --model_options '{"fuse_attention_qkv": true, "rope_scaling_type": "ntk", "rope_scaling_factor": 2}'
)

dropout=(
  "${small[@]}" --check_accuracy false --eval_freq 0 --save_steps 0 --lr_decay_style paddle_polynomial --grad_clip 1.4
  --hidden_dropout_prob 0.1 --attention_probs_dropout_prob 0.2 --dropout_seeds paddle
  --model_options '{"fuse_attention_qkv": true, "scale_qk_coeff": 2.0}'
)

amp_llama=("${small[@]}" --model_type llama --intermediate_size 96 --use_amp true --grad_clip 2.2)

# In float32, so that the usual limits hold. The scale doubles after step 3. The overflow of step 5 alone does not
# lower it, and starts the count of good steps again. Steps 8 and 9 halve it, 10 and 11 again, and 14 doubles it.
scaler=(
  "${amp_llama[@]}" --amp_level O0 --max_steps 18 --decay_steps 18
  --incr_every_n_steps 3 --decr_every_n_nan_or_inf 2 --overflow_steps "5,8,9,10,11"
)

# At this rate no single update can move a norm's weight in bfloat16. Only its master weight adds them up.
bfloat16=("${amp_llama[@]}" --amp_level O2 --amp_dtype bfloat16 --emulate_amp true --max_lr 1.5e-3)

float16=("${amp_llama[@]}" --amp_level O2 --emulate_amp true --incr_every_n_steps 4 --scale_loss 1024 --overflow_steps 6)

# The load-balancing loss of Mixtral and Qwen2-MoE depends on which rows meet in a micro-batch, so it is 4 in all runs.
# A near tie between two experts would let rounding move the curve, so a test holds every choice 1e-5 clear of one.
# Under these corrections, each family meets its mathematics. docs/built-in/defects.md explains them.
moe=("${small[@]}" --padded_rows true --intermediate_size 128)
mixtral=(
  "${moe[@]}" --model_type mixtral --micro_batch_size 4 --intermediate_size 32 --grad_clip 2.0
  --corrections mixtral_where
)
qwen=(
  "${moe[@]}" --model_type qwen2_moe --micro_batch_size 4 --grad_clip 1.9
  --corrections "moe_cumsum,moe_dispatch_mask,qwen_router_logits,qwen_topk_norm"
)
deepseek=(
  "${moe[@]}" --model_type deepseek_v2 --num_hidden_layers 3 --grad_clip 2.8
  --corrections "moe_cumsum,moe_dispatch_mask,moe_routed_scaling,moe_sequence_loss"
)

# The model of the 2021 suite.
full_size=(
  --check_accuracy true --vocab_size 50304 --hidden_size 1024 --num_hidden_layers 4 --num_attention_heads 4
  --max_seq_len 1024 --max_lr 1.5e-4 --min_lr 1e-5
)

# Losses of fixed weights, for the workload `evaluate`.
fixed_weights=(--check_accuracy true --global_batch_size 2 --micro_batch_size 1)
