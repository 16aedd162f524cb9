# shellcheck shell=bash disable=SC2034
# Sourced in place of common.sh by the runs whose recipe is here. docs/runs.md says why the settings are as they are.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Settings under which a bug matters: every token occurs, the weights are large enough for attention to
# tell positions apart, no constant of Adam is its default, and training goes on past the end of the decay.
# Each recipe then sets a clip inside the range of its gradient norm, and has a schedule of its own.
searching=(
  --vocab_size 200 --whole_vocabulary true --initializer_range 0.08 --max_seq_len 32
  --max_steps 12 --decay_steps 10 --warmup_rate 0.3 --max_lr 2e-3 --min_lr 3e-4
  --adam_beta1 0.8 --adam_beta2 0.95 --adam_epsilon 1e-5 --broadcast_weights true
)

vocabulary=("${searching[@]}" --grad_clip 1.6)

# 57 samples make one sampler repeat a sample, and end each epoch of five batches on a short one.
llama=(
  "${searching[@]}" --model_type llama --num_hidden_layers 6 --intermediate_size 96 --global_batch_size 12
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
  "${searching[@]}" --check_accuracy false --eval_freq 0 --save_steps 0 --lr_decay_style paddle_polynomial --grad_clip 1.4
  --hidden_dropout_prob 0.1 --attention_probs_dropout_prob 0.2 --dropout_seeds paddle
  --model_options '{"fuse_attention_qkv": true, "scale_qk_coeff": 2.0}'
)

tensor_parallel=(--mp_degree 2)
sharding_v1=(--sharding_degree 2 --use_sharding true)
sharding_v2=("${sharding_v1[@]}" --split_param true --main_grad true)

# Trains Llama on two ranks for 7 steps, and the rest in a new launch: reshard FLAGS_BEFORE FLAGS_AFTER [FLAG...]
# The first two arguments are the names of arrays.
reshard() {
  local before="$1[@]" after="$2[@]"
  pretrain 2 "${llama[@]}" --report_whole_batch true "${!before}" "${@:3}" --pause_after 7 --output_dir "$scratch"
  pretrain 2 "${llama[@]}" --report_whole_batch true "${!after}" "${@:3}" --resume_from "$scratch/model_7"
}
