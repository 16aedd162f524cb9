about: Mixtures of experts on one card, with data parallel and with expert parallel
script: run.sh
args: [pretrain]
proves: [dygraph, every_token]

options:
  layout:
    single: {args: [--report_shards, 2], proves: [all_data, whole_model, all_experts]}
    dp: {args: [--dp_degree, 2], ranks: 2, combine: mean, proves: [half_data, whole_model, all_experts]}
    ep:
      args: [--dp_degree, 2, --use_expert_parallel, --corrections, expert_gradients]
      ranks: 2
      combine: mean
      proves: [half_data, half_experts]
  family:
    qwen: {recipe: qwen, args: [$qwen]}
    deepseek: {recipe: deepseek, args: [$deepseek]}
    mixtral: {recipe: mixtral, args: [$mixtral]}
    deepseek_v3:
      recipe: deepseek_v3
      args: [$deepseek, --model_type, deepseek_v3]
      facts:
        model_class: {equals: DeepseekV3ForCausalLM}
        # Its routers' biases get no gradient, and so no moments.
        optimizer_moments: {of: model_parameters, min: 0.99, max: 1}

never:
  # Only Mixtral keeps its experts whole.
  - {family: mixtral, layout: ep}
  - {family: [qwen, deepseek, deepseek_v3], layout: dp}
  - {family: deepseek_v3, layout: ep}

runs:
  acc_qwen_single: {options: {}}
  acc_qwen_ep: {options: {layout: ep}}
  acc_deepseek_single: {options: {family: deepseek}}
  acc_deepseek_ep: {options: {family: deepseek, layout: ep}}
  acc_deepseek_v3_single: {options: {family: deepseek_v3}}
  acc_mixtral_single: {options: {family: mixtral}}
  acc_mixtral_dp: {options: {family: mixtral, layout: dp}}
  acc_defect_aux_loss_accumulation:
    options: {family: deepseek}
    args: [--accumulate_steps, 2, --report_shards, 0]
    facts: {micro_batches: {equals: 2}}
    known_defect:
      reason: DeepSeek's auxiliary loss counts in full for each micro-batch
      findings: [out_of_tolerance]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 9.2e-3
      sizes:
        grad_norm: 9.8e-2
        aux_loss: 6.5e-2
        gate_z_loss: 1.5e-3
        expert0_tokens: 22
        expert1_tokens: 23
        expert2_tokens: 66
        expert3_tokens: 81
        expert4_tokens: 24
        expert5_tokens: 49
        expert6_tokens: 29
        expert7_tokens: 16
