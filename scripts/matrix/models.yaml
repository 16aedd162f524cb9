about: PaddleNLP's dense models under the common layouts, with recompute, accumulation and a resume
script: run.sh
args: [pretrain]
proves: [dygraph]

options:
  recipe:
    gpt: {recipe: gpt, args: [$recipe], proves: [every_token]}
    qwen2: {recipe: qwen2, args: [$qwen2]}
    llama_tied: {recipe: llama_tied, args: [$llama_tied]}
    lora: {recipe: lora, args: [$lora]}
    float16: {recipe: float16, args: [$float16], proves: [in_float16, master_weights, fine_masters]}
    bfloat16: {recipe: bfloat16, args: [$bfloat16], proves: [in_bfloat16, master_weights, fine_masters]}
    scaler: {recipe: scaler, args: [$scaler], proves: [every_token]}
    llama:
      recipe: llama
      args: [$llama]
      facts: {left_padded_rows: {min: 0.5}, batches_per_epoch: {equals: 5}}
    uneven_masks: {recipe: accumulate, args: [$recipe, --uneven_masks]}
    vha: {recipe: vha, args: [$vha], proves: [mixing_weights_moved]}
  layout:
    single: {proves: [all_data, whole_model]}
    dp: {args: [--dp_degree, 2], ranks: 2, combine: mean, proves: [half_data, whole_model]}
    tp:
      args: [--mp_degree, 2]
      ranks: 2
      rank_limit: {atol: 1e-7}
      proves: [all_data, half_model]
      facts: {model_class: {equals: TensorParallel}, decoder_layers: {equals: 2}, activation_share: {equals: 1}}
    tp_sp:
      args: [--mp_degree, 2, --sequence_parallel]
      ranks: 2
      rank_limit: {atol: 1e-7}
      proves: [all_data, half_model, half_sequence]
    pp:
      args: [--pp_degree, 2]
      ranks: 2
      rank_limit: {atol: 1e-7}
      proves: [all_data, one_of_two_stages]
      facts: {stage_layers: {by_rank: [0, 1]}, decoder_layers: {equals: 1}}
    sharding1:
      args: [--sharding_degree, 2, --use_sharding]
      ranks: 2
      combine: mean
      proves: [half_data, dealt_moments]
    stage2:
      args: [--sharding_degree, 2, --use_sharding, --sharding_stage, 2]
      ranks: 2
      combine: mean
      proves: [half_data, dealt_moments, dealt_gradients]
      facts: {model_class: {equals: GroupShardedStage2}}
    stage3:
      args: [--sharding_degree, 2, --use_sharding, --sharding_stage, 3, --corrections, stage3_weight_decay]
      ranks: 2
      combine: mean
      proves: [half_data, half_model, dealt_gradients]
  recompute:
    none: {facts: {attention_passes: {of: micro_batches, min: 1, max: 1}}}
    core_attn: {args: [--use_recompute, --recompute_granularity, core_attn], proves: [recomputed]}
    full_attn: {args: [--use_recompute, --recompute_granularity, full_attn], proves: [recomputed]}
    full: {args: [--use_recompute, --recompute_granularity, full], proves: [recomputed]}
  accumulate:
    none: {facts: {micro_batches: {equals: 1}}}
    twice: {args: [--accumulate_steps, 2], facts: {micro_batches: {equals: 2}}}
  checkpoint:
    none: {}
    own:
      args: [
        --checkpoint_format, own, --output_dir, $scratch,
        --launch1, --pause_after 7, --launch2, --resume_from $scratch/model_7,
      ]
      segments: stitch
      proves: [resumed]

never:
  # These recipes are here for one purpose each. The matrix `fleet` has their other pairs, at less cost.
  - {recipe: [uneven_masks, vha], layout: [tp, tp_sp, pp, sharding1, stage2, stage3]}
  - {recipe: [uneven_masks, vha, scaler], recompute: [core_attn, full_attn, full]}
  - {recipe: [uneven_masks, vha, scaler, llama], checkpoint: own}
  - {recipe: scaler, layout: [dp, tp_sp, sharding1, stage3]}
  - {recipe: llama, layout: [tp, pp, sharding1, stage2, stage3]}
  - {recipe: lora, layout: [pp, sharding1, stage2, stage3]}
  # PaddleNLP does not offer sequence parallel with fewer key/value heads than ranks.
  - {recipe: llama_tied, layout: tp_sp}
  # One run is enough to show the defect below.
  - {recipe: gpt, recompute: full, layout: [dp, tp, tp_sp, sharding1, stage2, stage3]}

overrides:
  # The reference also logs what each of two data-parallel ranks should see.
  - {where: {layout: single, recompute: none, accumulate: none, checkpoint: none}, args: [--report_shards, 2]}
  # A layout's bug shows in its first steps. Only the scaler needs all of its steps.
  - where:
      recipe: [gpt, qwen2, llama_tied, lora, float16, bfloat16, llama, uneven_masks, vha]
      layout: [dp, tp, tp_sp, pp, sharding1, stage2, stage3]
    args: [--last_step, 7]
    last_step: 7
  - {where: {checkpoint: own}, args: [--last_step, 9], last_step: 9}
  - {where: {recipe: lora}, proves: [only_adapters_train]}
  - {where: {recipe: [gpt, llama_tied], layout: pp}, args: [--corrections, pipeline_tied_norm]}
  - {where: {recipe: llama_tied, layout: tp}, args: [--corrections, "llama_kv_repeat,llama_kv_gradients"]}
  # The last rank's slices are padded with zeros.
  - {where: {recipe: [float16, bfloat16], layout: stage3}, facts: {finer_masters: {min: 0.9, otherwise: regression}}}
  - {where: {recipe: gpt, layout: tp_sp}, facts: {decoder_layers: {equals: 2}}}
  - {where: {recipe: gpt, layout: sharding1}, facts: {gradients: {of: model_parameters, min: 1, max: 1}}}
  - where: {recipe: gpt, layout: single, recompute: full}
    known_defect:
      reason: PaddleNLP's recompute granularity "full" recomputes nothing
      findings: [mode_not_proven]
      metric: attention_passes
      sizes: {}

runs:
  acc_mp_dygraph: {options: {layout: tp}}
  acc_mp_sp_dygraph: {options: {layout: tp_sp}}
  acc_pp_dygraph: {options: {layout: pp, accumulate: twice}}
  acc_sharding1_dygraph: {options: {layout: sharding1}}
  acc_sharding2_dygraph: {options: {layout: stage2}}
  acc_sharding3_dygraph: {options: {layout: stage3}}
  acc_recompute_core_attn: {options: {recompute: core_attn}}
  acc_recompute_full_attn: {options: {recompute: full_attn}}
  acc_resume_dygraph: {options: {checkpoint: own}}
  acc_vha_single: {options: {recipe: vha}}
  acc_vha_dp: {options: {recipe: vha, layout: dp}}
  acc_accumulate_whole: {options: {recipe: uneven_masks}}
  acc_accumulate_dp: {options: {recipe: uneven_masks, layout: dp, accumulate: twice}}
  acc_llama_single: {options: {recipe: llama}}
  acc_llama_tied_single: {options: {recipe: llama_tied, recompute: full_attn}}
  acc_llama_tied_tp: {options: {recipe: llama_tied, layout: tp}}
  acc_qwen2_single: {options: {recipe: qwen2}}
  acc_qwen2_sharding2: {options: {recipe: qwen2, layout: stage2, accumulate: twice}}
  acc_lora_single: {options: {recipe: lora}}
  acc_lora_tp: {options: {recipe: lora, layout: tp}}
  acc_lora_tp_sp: {options: {recipe: lora, layout: tp_sp}}
  acc_scaler_single: {options: {recipe: scaler}}
  acc_scaler_mp: {options: {recipe: scaler, layout: tp}}
  acc_scaler_pp: {options: {recipe: scaler, layout: pp, accumulate: twice}}
  acc_scaler_sharding2: {options: {recipe: scaler, layout: stage2}}
  acc_bfloat16_single: {options: {recipe: bfloat16}}
  acc_bfloat16_mp: {options: {recipe: bfloat16, layout: tp}}
  acc_float16_single: {options: {recipe: float16}}
  acc_float16_mp: {options: {recipe: float16, layout: tp}}
  acc_float16_sharding2: {options: {recipe: float16, layout: stage2}}
  acc_float16_sharding3: {options: {recipe: float16, layout: stage3}}

  # These add a flag to their values.
  acc_bfloat16_sharding: {options: {recipe: bfloat16, layout: sharding1, accumulate: twice}, args: [--main_grad]}
  acc_float16_pp:
    options: {recipe: float16, layout: pp, accumulate: twice}
    args: [--main_grad]
    facts: {optimizer_class: {equals: MixPrecisionOptimizer}}
  acc_accumulate_micro:
    options: {recipe: uneven_masks, accumulate: twice}
    args: [--accumulate_steps, 4]
    facts: {micro_batches: {equals: 4}}
  acc_llama_dp:
    options: {recipe: llama, layout: dp, recompute: core_attn, accumulate: twice}
    args: [--accumulate_steps, 6]
    facts: {micro_batches: {equals: 6}, attention_passes: {equals: 12}}
  acc_llama_tp_sp:
    options: {recipe: llama, layout: tp_sp, recompute: full, accumulate: twice}
    args: [--accumulate_steps, 3]
    facts: {micro_batches: {equals: 3}, attention_passes: {equals: 6}}
  acc_llama_tied_pp:
    options: {recipe: llama_tied, layout: pp, accumulate: twice}
    args: [--accumulate_steps, 3]
    facts: {micro_batches: {equals: 3}}

  # docs/built-in/defects.md explains these.
  acc_defect_recompute_full: {options: {recompute: full}}
  acc_defect_pipeline_tied_norm:
    options: {layout: pp, accumulate: twice}
    args: [--uncorrected, pipeline_tied_norm]
    known_defect:
      reason: the pipeline counts a tied weight twice in the global norm
      findings: [out_of_tolerance]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 0.000979
      sizes: {grad_norm: 0.129}
  acc_defect_stage3_weight_decay:
    options: {layout: stage3}
    args: [--uncorrected, stage3_weight_decay]
    known_defect:
      reason: sharding stage 3 loses the weight decay of sliced parameters
      findings: [out_of_tolerance]
      metric: loss
      first_bad_step: 2
      max_abs_diff: 0.000625
      sizes: {grad_norm: 0.000692, param_norm: 0.0672}
  acc_defect_llama_kv_repeat:
    options: {recipe: llama_tied, layout: tp}
    args: [--uncorrected, "llama_kv_repeat,llama_kv_gradients"]
    known_defect:
      reason: Llama repeats a key/value head that tp ranks share for all ranks' queries
      findings: [crash]
      error: Input(X) and Input(Y) has error dim
      sizes: {}
  acc_defect_llama_kv_gradients:
    options: {recipe: llama_tied, layout: tp}
    args: [--uncorrected, llama_kv_gradients]
    known_defect:
      reason: Llama never reduces the gradients of keys and values that tp ranks share
      findings: [out_of_tolerance, ranks_disagree]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 0.0276
      sizes: {grad_norm: 0.565, param_norm: 0.00552}
