# shellcheck shell=bash disable=SC2034
# Sourced in place of common.sh by the runs of mixtures of experts.
source "$(dirname "${BASH_SOURCE[0]}")/recipes.sh"

# The corrections under which each family meets its mathematics. docs/defects.md explains them.
mixtral_corrections=mixtral_where
qwen_corrections=moe_cumsum,moe_dispatch_mask,qwen_router_logits,qwen_topk_norm
deepseek_corrections=moe_cumsum,moe_dispatch_mask,moe_routed_scaling,moe_sequence_loss

# The load-balancing loss of Mixtral and Qwen2-MoE depends on which rows meet in a micro-batch, so it is 4 in all runs.
moe=("${searching[@]}" --padded_rows true --intermediate_size 128)
mixtral=("${moe[@]}" --model_type mixtral --micro_batch_size 4 --intermediate_size 32 --grad_clip 2.0)
qwen=("${moe[@]}" --model_type qwen2_moe --micro_batch_size 4 --grad_clip 1.9)
deepseek=("${moe[@]}" --model_type deepseek_v2 --num_hidden_layers 3 --grad_clip 2.8)

expert_parallel=(--dp_degree 2 --use_expert_parallel true)
