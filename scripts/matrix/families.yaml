# Each model family against each relation that it offers. docs/built-in/guards.md explains the relations, and
# accuracy/workloads/models/records.py has the families.
about: Every model family against its truth, its formulas, and itself under each option and layout
script: run.sh
args: [relations, --folder, $scratch]
fingerprints: false
reference_takes: [family, relation]
# Each error is relative, and the largest over the cases of the run.
facts:
  loss_error: {max: 2e-6, otherwise: regression}
  gradient_error: {max: 5e-5, otherwise: regression}
  output_error: {max: 2e-5, otherwise: regression}
  weight_error: {max: 0, otherwise: regression}
  unmet_expectation: {max: 0, otherwise: regression}
  idle_setting: {max: 0}
  comparisons: {min: 1}

options:
  # `steps` is the number of rows that the relation `truth` logs for the family.
  family:
    llama: {args: [--family, llama], steps: 15}
    gpt: {args: [--family, gpt], steps: 6}
    qwen: {args: [--family, qwen], steps: 7}
    qwen2: {args: [--family, qwen2], steps: 9}
    qwen2_moe: {args: [--family, qwen2_moe], steps: 8}
    mistral: {args: [--family, mistral], steps: 5}
    mixtral: {args: [--family, mixtral], steps: 6}
    gemma: {args: [--family, gemma], steps: 9}
    deepseek_v2: {args: [--family, deepseek_v2], steps: 8}
    deepseek_v3: {args: [--family, deepseek_v3], steps: 5}
    bloom: {args: [--family, bloom], steps: 6}
    opt: {args: [--family, opt], steps: 6}
    chatglm: {args: [--family, chatglm], steps: 4}
    chatglm_v2: {args: [--family, chatglm_v2], steps: 6}
    yuan: {args: [--family, yuan], steps: 5}
    jamba: {args: [--family, jamba], steps: 7}
    mamba: {args: [--family, mamba], steps: 6}
    rw: {args: [--family, rw], steps: 7}
    gptj: {args: [--family, gptj], steps: 6}
    codegen: {args: [--family, codegen], steps: 6}
    gpt-scaled: {args: [--family, gpt-scaled]}
    llama-tied: {args: [--family, llama-tied]}
    llama-alibi: {args: [--family, llama-alibi]}
    llama-uneven: {args: [--family, llama-uneven]}
    qwen-bias: {args: [--family, qwen-bias]}
    qwen2-tied: {args: [--family, qwen2-tied]}
    qwen2-uneven: {args: [--family, qwen2-uneven]}
    qwen2_moe-unbalanced: {args: [--family, qwen2_moe-unbalanced]}
    gemma-untied: {args: [--family, gemma-untied]}
    gemma-wide: {args: [--family, gemma-wide]}
    deepseek_v2-greedy: {args: [--family, deepseek_v2-greedy]}
    deepseek_v3-mtp: {args: [--family, deepseek_v3-mtp]}
    bloom-six_heads: {args: [--family, bloom-six_heads]}
    opt-post_norm: {args: [--family, opt-post_norm]}
    chatglm_v2-bias: {args: [--family, chatglm_v2-bias]}
    rw-falcon: {args: [--family, rw-falcon]}
    rw-bias: {args: [--family, rw-bias]}
    vha: {args: [--family, vha]}
    lora: {args: [--family, lora]}
  relation:
    truth: {recorded_facts: [trained_tensors], limits: &limits {loss: {rtol: 2e-6}, grad_norm: {rtol: 5e-5}}}
    mathematics:
      args: [--relation, mathematics]
      steps: 0
      facts: {output_error: {max: 2e-6, otherwise: regression}}
    inputs: {args: [--relation, inputs], steps: 0}
    generation: {args: [--relation, generation], steps: 0}
    recompute: {args: [--relation, recompute], steps: 0}
    fused: {args: [--relation, fused], steps: 0}
    tp: {args: [--relation, tp], steps: 0, ranks: 2, facts: &split {parameter_share: {max: 0.7}}}
    sp: {args: [--relation, sp], steps: 0, ranks: 2, facts: *split}
    tp_checkpoints: {args: [--relation, tp_checkpoints], steps: 0, ranks: 2, facts: *split}
    tp_random: {args: [--relation, tp_random], steps: 2, limits: *limits, ranks: 2, reports: [0], facts: *split}
    pp: {args: [--relation, pp], steps: 0, ranks: 2, facts: *split}
    tp_pp: {args: [--relation, tp_pp], steps: 0, ranks: 4, facts: {parameter_share: {max: 0.45}}}

never:
  # What PaddleNLP does not offer.
  - {family: [mamba, rw, rw-falcon, rw-bias, gptj, codegen], relation: [tp, sp, tp_checkpoints, tp_random, pp, tp_pp]}
  - {family: [mistral, bloom, bloom-six_heads, opt, opt-post_norm, chatglm, yuan, jamba], relation: [sp, pp, tp_pp]}
  - {family: mixtral, relation: [pp, tp_pp]}
  - {family: [opt, rw, gptj, codegen], relation: recompute}
  # What a known defect of another cell blocks.
  - {family: yuan, relation: [generation, tp_checkpoints, tp_random]}
  - {family: qwen2_moe, relation: tp_pp}
  # Models of our own making, which train in other tasks.
  - family: [vha, lora]
    relation: [truth, inputs, generation, recompute, fused, tp, sp, tp_checkpoints, tp_random, pp, tp_pp]
  # A variant is a step of its family's truth, and takes only the relations in which it can differ from its family.
  - {family: [llama-tied, qwen2-tied], relation: [truth, inputs, recompute, tp_random]}
  - {family: [llama-uneven, qwen2-uneven], relation: [truth, mathematics, inputs, generation, recompute, fused, tp_random, tp_pp]}
  - family: [llama-alibi, qwen-bias, gemma-wide, bloom-six_heads, opt-post_norm, chatglm_v2-bias, rw-falcon, rw-bias]
    relation: [truth, recompute, fused, sp, tp_checkpoints, tp_random, tp_pp]
  - {family: [gpt-scaled, deepseek_v2-greedy], relation: [truth, inputs, generation, recompute, sp, tp_checkpoints, tp_random, pp, tp_pp]}
  - family: [gemma-untied, qwen2_moe-unbalanced]
    relation: [truth, mathematics, generation, recompute, fused, tp, sp, tp_checkpoints, tp_random, tp_pp]
  - family: deepseek_v3-mtp
    relation: [truth, mathematics, inputs, generation, fused, sp, tp_checkpoints, tp_random, pp, tp_pp]

# docs/built-in/defects.md has an entry for each known defect. Those that spoil a whole cell are here. Those that spoil one
# case of a cell are under `runs`, and the family's record keeps that case out of the cell.
overrides:
  - where: {family: [llama, gpt, qwen, qwen2, chatglm_v2], relation: tp_random}
    steps: 3 # With sequence parallel too.
  - {where: {family: vha}, facts: {gradients_checked: {equals: 34}}}
  - {where: {family: lora}, facts: {gradients_checked: {equals: 28}}}

  - where: {family: [qwen2_moe, mixtral, deepseek_v2, deepseek_v3], relation: sp}
    args: [--only, sp]
    known_defect: {reason: experts crash under sequence parallel, findings: [crash], error: not enough values to unpack}
  - where: {family: gemma, relation: sp}
    args: [--only, sp]
    known_defect: {reason: Gemma crashes under sequence parallel, findings: [crash], error: has no attribute 'shape'}
  - where: {family: [yuan], relation: tp}
    args: [--only, tp]
    known_defect: &unsplit
      reason: the mapping for tensor parallel lacks a weight
      findings: [crash]
      error: Error(s) in loading state_dict
  - {where: {family: chatglm_v2-bias, relation: tp}, args: [--only, bias+tp], known_defect: *unsplit}
  - {where: {family: deepseek_v3-mtp, relation: tp}, args: [--only, mtp+tp], known_defect: *unsplit}
  - where: {family: qwen-bias, relation: tp}
    args: [--only, bias+tp]
    known_defect: &step
      reason: QWen builds no MLP biases under tensor parallel
      findings: [fact_out_of_bounds]
      metric: [loss_error, gradient_error]
  - where: {family: gemma-wide, relation: tp}
    args: [--only, wide+tp]
    known_defect: &gradients
      reason: Gemma has its attention's biases only under tensor parallel
      findings: [fact_out_of_bounds]
      metric: gradient_error
  - where: {family: gemma-untied, relation: pp}
    args: [--only, untied+pp]
    known_defect:
      <<: *step
      reason: Gemma's pipeline always ties the output layer
      metric: [loss_error, gradient_error, weight_error]
  - where: {family: qwen2_moe, relation: pp}
    args: [--only, base+pp]
    known_defect: {<<: *step, reason: Qwen2-MoE's pipeline drops the load-balancing loss}

runs:
  acc_gradients: {options: {relation: mathematics}}
  acc_family_census: {args: [--relation, census], steps: 0, limits: {}, recorded_facts: []}
  acc_defect_dispatch_mask:
    options: {family: deepseek_v2, relation: mathematics}
    args: [--only, gradients, --without, moe_dispatch_mask]
    known_defect: {<<: *gradients, reason: a gradient flows through the boolean mask that dispatches tokens to experts}
  acc_defect_routed_scaling:
    options: {family: deepseek_v2, relation: mathematics}
    args: [--only, evaluation, --without, moe_routed_scaling]
    known_defect: &loss
      reason: DeepSeek's routed scaling factor applies in evaluation only
      findings: [fact_out_of_bounds]
      metric: loss_error
  acc_defect_sequence_loss:
    options: {family: deepseek_v2, relation: mathematics}
    args: [--only, routing, --without, moe_sequence_loss]
    known_defect: {<<: *loss, reason: DeepSeek's auxiliary loss of a sequence is a constant}
  acc_defect_topk_norm:
    options: {family: qwen2_moe, relation: mathematics}
    args: [--only, routing, --without, qwen_topk_norm]
    known_defect: &output
      reason: Qwen2-MoE ignores norm_topk_prob
      findings: [fact_out_of_bounds]
      metric: output_error
  acc_defect_masked_mean:
    options: {family: opt, relation: mathematics}
    args: [--only, some_masked]
    known_defect: {<<: *loss, reason: the mean of cross_entropy counts the masked labels}
  acc_defect_masked_mean_split:
    options: {family: chatglm, relation: tp}
    args: [--only, split_logits]
    known_defect: {<<: *step, reason: the mean of cross_entropy counts the masked labels only on whole logits}
  acc_defect_all_masked:
    options: {family: mistral, relation: mathematics}
    args: [--only, all_masked]
    known_defect: {<<: *loss, reason: a batch with no label has a loss of NaN}
  acc_defect_rotary_key:
    options: {family: deepseek_v2, relation: tp}
    args: [--only, whole_logits, --without, deepseek_rotary_key]
    known_defect: {<<: *gradients, reason: DeepSeek never reduces the gradient of its shared rotary key}
  acc_defect_chatglm_pipeline_names:
    options: {family: chatglm_v2, relation: pp}
    args: [--only, position_ids, --without, chatglm_pipeline_names]
    known_defect: {<<: *step, reason: ChatGLMv2's pipeline loads no weight of a plain checkpoint}
  acc_defect_chatglm_pipeline_rope:
    options: {family: chatglm_v2, relation: pp}
    args: [--only, pp+no_positions]
    known_defect: {<<: *step, reason: ChatGLMv2's pipeline runs without RoPE if it gets no positions}
  acc_defect_gemma_pipeline_positions:
    options: {family: gemma, relation: pp}
    args: [--only, pp+position_ids]
    known_defect: {<<: *step, reason: Gemma's pipeline drops the positions}
  acc_defect_pipeline_fusing:
    options: {family: qwen2, relation: pp}
    args: [--only, pp+fused_qkv]
    known_defect: {<<: *step, reason: Qwen2's pipeline leaves its fused matrices random}
  acc_defect_fusing_across_files:
    options: {family: llama, relation: fused}
    args: [--only, many_files]
    known_defect: &weights
      reason: a fused matrix stays random if its parts lie in files of their own
      findings: [fact_out_of_bounds]
      metric: weight_error
  acc_defect_fusing_ffn:
    options: {family: qwen2_moe, relation: fused}
    args: [--only, fused_ffn]
    known_defect: &fusing
      reason: an unfused checkpoint leaves the fused MLP random
      findings: [fact_out_of_bounds]
      metric: [loss_error, gradient_error, weight_error]
  acc_defect_fused_experts_tp:
    options: {family: qwen2_moe, relation: tp}
    args: [--only, tp+fused_qkv]
    known_defect: {<<: *step, reason: Qwen2-MoE does not split its fused attention}
  acc_defect_chatglm_flash:
    options: {family: chatglm_v2, relation: fused}
    args: [--only, flash]
    known_defect: {<<: *step, reason: ChatGLMv2 reshapes the output of flash attention where it must transpose it}
  acc_defect_gpt_scale:
    options: {family: gpt-scaled, relation: fused}
    args: [--only, scaled+flash]
    known_defect: {<<: *step, reason: GPT's scale_qk_coeff changes its plain attention only}
  acc_defect_gpt_generation_mask:
    options: {family: gpt, relation: generation}
    args: [--only, generation+left]
    known_defect: {<<: *output, reason: GPT's generate drops the attention mask}
  acc_defect_qwen_generation_positions:
    options: {family: qwen, relation: generation}
    args: [--only, generation+no_positions]
    known_defect: {<<: *output, reason: QWen's generate rotates every new token as position 0}
  acc_defect_mistral_generation_mask:
    options: {family: mistral, relation: generation}
    args: [--only, no_mask]
    known_defect: {<<: *output, reason: Mistral's generate hides every token if it gets no mask}
  acc_defect_generation_cache:
    options: {family: deepseek_v3, relation: generation}
    args: [--only, cache_is_used]
    known_defect: &idle
      reason: generate drops the cache
      findings: [mode_not_proven]
      metric: idle_setting
  acc_defect_jamba_padding:
    options: {family: jamba, relation: inputs}
    args: [--only, left]
    known_defect: {<<: *output, reason: left pads enter the state of Jamba's Mamba layers}
  acc_defect_jamba_pad_embedding:
    options: {family: jamba, relation: tp}
    args: [--only, whole_logits, --model_options, '{"pad_token_id": 0}']
    known_defect: {<<: *step, reason: Jamba embeds its pad as zeros on one card only}
  acc_defect_equal_halves:
    options: {family: mistral, relation: tp_random}
    args: [--only, equal_halves]
    steps: 0
    limits: {}
    known_defect: &expect
      reason: the ranks draw the same half of each split weight
      findings: [fact_out_of_bounds]
      metric: unmet_expectation
  acc_defect_initial_spread:
    options: {family: qwen, relation: tp_random}
    args: [--only, spread]
    steps: 0
    limits: {}
    known_defect: {<<: *expect, reason: the spread of the initial weights depends on the layout}
  acc_defect_router_bias_marked:
    options: {family: deepseek_v3, relation: tp_random}
    args: [--only, marked_as_split]
    steps: 0
    limits: {}
    known_defect: {<<: *expect, reason: DeepSeek-V3 marks its router's whole bias as split}
  acc_defect_head_split_axis:
    options: {family: deepseek_v2, relation: tp}
    args: [--only, split_axis]
    known_defect: {<<: *expect, reason: DeepSeek's output layer does not say along which axis it is split}
  acc_defect_jamba_whole_logits:
    options: {family: jamba, relation: tp}
    args: [--only, without_labels]
    known_defect: {<<: *output, reason: Jamba ignores tensor_parallel_output if it gets no labels}
  acc_defect_ignored_window:
    options: {family: mistral, relation: inputs}
    args: [--relation, settings, --model_options, '{"sliding_window": 2}']
    known_defect: {<<: *expect, reason: Mistral ignores sliding_window}
  acc_defect_ignored_tying:
    options: {family: qwen2_moe, relation: inputs}
    args: [--relation, settings, --model_options, '{"tie_word_embeddings": true}']
    known_defect: {<<: *expect, reason: Qwen2-MoE ignores tie_word_embeddings}
  acc_defect_ignored_epsilon:
    options: {family: deepseek_v2, relation: inputs}
    args: [--relation, settings, --model_options, '{"rms_norm_eps": 0.1}']
    known_defect: {<<: *expect, reason: DeepSeek ignores rms_norm_eps}
  acc_defect_ignored_fusing:
    options: {family: llama, relation: inputs}
    args: [--relation, settings, --model_options, '{"fuse_attention_qkv": true}']
    known_defect: {<<: *expect, reason: LlamaConfig forgets fuse_attention_qkv}
  acc_defect_gpt_recompute_full:
    options: {family: gpt, relation: recompute}
    args: [--only, recompute+full]
    known_defect: {<<: *idle, reason: GPT recomputes nothing at the granularity full}
  acc_defect_mixtral_where:
    options: {family: mixtral, relation: mathematics}
    args: [--without, mixtral_where]
    known_defect:
      reason: Mixtral crashes on the shape of its experts' indices
      findings: [crash]
      error: Broadcast dimension mismatch
  acc_defect_moe_cumsum:
    options: {family: qwen2_moe, relation: mathematics}
    args: [--without, moe_cumsum]
    known_defect:
      reason: the gate of Qwen2-MoE and DeepSeek crashes on the type of a cumulative sum
      findings: [crash]
      error: Type promotion only support
  acc_defect_router_logits:
    options: {family: qwen2_moe, relation: mathematics}
    args: [--without, qwen_router_logits]
    known_defect:
      reason: Qwen2-MoE crashes when asked for its load-balancing loss
      findings: [crash]
      error: "The axis is expected to be in range of [0, 0)"
  acc_defect_deepseek_rope:
    options: {family: deepseek_v2, relation: mathematics}
    args: [--model_options, '{"rope_scaling": null}']
    known_defect:
      reason: DeepSeek-V2 crashes with its default rotary embedding
      findings: [crash]
      error: "The shape of input[0] and input[1] is expected to be equal"
  acc_defect_generation_without_mask:
    options: {family: llama, relation: generation}
    args: [--only, no_mask]
    known_defect: {reason: generate crashes if it gets no mask, findings: [crash], error: in ReshapeOp is invalid}
  acc_defect_recompute_outputs:
    options: {family: deepseek_v2, relation: recompute}
    args: [--only, full_attn]
    known_defect:
      reason: recompute crashes on an output that is no tensor
      findings: [crash]
      error: "OSError: (External)"
  acc_defect_recompute_reentrant:
    options: {family: chatglm, relation: recompute}
    args: [--only, full+reentrant]
    known_defect: {reason: ChatGLM crashes under reentrant recompute, findings: [crash], error: "OSError: (External)"}
  acc_defect_recompute_nested:
    options: {family: gpt, relation: recompute}
    args: [--only, full_attn+not_reentrant]
    known_defect: {reason: GPT nests two recomputes, findings: [crash], error: only one pair of hooks}
  acc_defect_gpt_head_mapping:
    options: {family: gpt, relation: tp}
    args: [--without, gpt_head_mapping]
    known_defect:
      reason: GPT cannot split its own checkpoint
      findings: [crash]
      error: Error(s) in loading state_dict
  acc_defect_chatglm_safetensors:
    options: {family: chatglm_v2, relation: tp_checkpoints}
    args: [--only, safetensors]
    known_defect: {reason: ChatGLMv2 cannot split a safetensors file, findings: [crash], error: must be list of Tensors}
  acc_defect_qwen_pipeline_mask:
    options: {family: qwen, relation: pp}
    args: [--only, pp+padded_rows]
    known_defect:
      reason: QWen's pipeline crashes on an attention mask
      findings: [crash]
      error: _prepare_decoder_attention_mask
  acc_defect_balancing_mask:
    options: {family: mixtral, relation: inputs}
    args: [--only, base+not_float]
    known_defect:
      reason: the load-balancing loss crashes on a mask that is not float
      findings: [crash]
      error: Type promotion only support
  acc_defect_deepseek_return_dict:
    options: {family: deepseek_v2, relation: inputs}
    args: [--only, return_dict]
    known_defect:
      reason: DeepSeek-V2 crashes with return_dict
      findings: [crash]
      error: "must be Tensor, but got None"
  acc_defect_hidden_states:
    options: {family: gpt, relation: inputs}
    args: [--only, output_hidden_states]
    known_defect:
      reason: output_hidden_states crashes without return_dict
      findings: [crash]
      error: does not support item assignment
  acc_defect_yuan_evaluation:
    options: {family: yuan, relation: mathematics}
    args: [--only, evaluation]
    known_defect: {reason: Yuan crashes in evaluation mode, findings: [crash], error: but got int}
  acc_defect_opt_projection:
    options: {family: opt, relation: inputs}
    args: [--model_options, '{"word_embed_proj_dim": 16}']
    known_defect:
      reason: OPT crashes with an embedding narrower than the model
      findings: [crash]
      error: In operator matmul
  acc_defect_rw_alibi:
    options: {family: rw, relation: inputs}
    args: [--model_options, '{"alibi": true}']
    known_defect: {reason: RW's ALiBi crashes on the type of its mask, findings: [crash], error: cumsum}
