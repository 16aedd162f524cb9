# The built-in suite. docs/suite.md describes the keys, and docs/runs.md the choice of limits.
schema: 1
groundtruth: ../groundtruth
scripts: .
default: [single, dp, sharding, mp]
jobs: auto
defaults: {logs: log_dir, cwd: null, timeout: 600, stall_timeout: 120, private_network: true, fingerprints: true}

matrix:
  families: matrix/families.yaml
  finetuning: matrix/finetuning.yaml

tasks:
  single:
    about: One card, dynamic and static graph
    runs: [acc_single_dygraph, acc_single_static]
    aliases: [single-card]
  dp:
    about: Data parallel, dynamic and static graph
    runs: [acc_dp_dygraph, acc_dp_static]
  sharding:
    about: Sharded optimizer state in a static graph
    runs: [acc_sharding_static]
  mp:
    about: Tensor parallel in a static graph
    runs: [acc_mp_static]
    aliases: [mp-static]
  mp-dygraph:
    about: Tensor parallel, with and without sequence parallel
    runs: [acc_mp_dygraph, acc_mp_sp_dygraph]
  sharding-dygraph:
    about: Sharding stages 1, 2 and 3
    runs: [acc_sharding1_dygraph, acc_sharding2_dygraph, acc_sharding3_dygraph]
  pp:
    about: Two pipeline stages
    runs: [acc_pp_dygraph]
  hybrid:
    about: Two kinds of parallelism at once, on four ranks
    runs: [acc_hybrid_tp_pp_sp, acc_hybrid_dp_mp, acc_eval_single, acc_eval_tp_pp_sp]
  fleet-static:
    about: Fleet's static meta-optimizers, the route of the 2021 suite
    runs: [acc_fleet_dp_static, acc_fleet_sharding_static, acc_fleet_mp_static]
  auto-parallel:
    about: Semi-automatic parallel in the dynamic graph
    runs: [acc_auto_dp_dygraph, acc_auto_mp_dygraph]
  embedding:
    about: A sharded Embedding against the serial layer, in float64
    runs: [acc_embedding_data, acc_embedding_columns]
  tuner:
    about: The rule-based tuner's plan, and training with it
    runs: [acc_tuner_plan, acc_tuner_train]
  vha:
    about: Virtual Head Attention, on one card and with dp
    runs: [acc_vha_single, acc_vha_dp]
  accumulate:
    about: Uneven loss masks as one batch, as micro-batches and with dp
    runs: [acc_accumulate_whole, acc_accumulate_micro, acc_accumulate_dp]
  recompute:
    about: Activation recompute
    runs: [acc_recompute_core_attn, acc_recompute_full_attn]
  resume:
    about: Save in mid-epoch and continue in a new process
    runs: [acc_resume_dygraph, acc_resume_static, acc_resume_dygraph_to_static]
  vocabulary:
    about: The GPT with tokens in every mp rank's slice, and the loss over split logits
    runs:
      - acc_vocabulary_single
      - acc_vocabulary_mp_static
      - acc_vocabulary_mp_fleet_static
      - acc_vocabulary_mp_dygraph
      - acc_vocabulary_split_loss
      - acc_vocabulary_mp_overlap
      - acc_vocabulary_sp_overlap
  llama:
    about: Llama on padded rows from Paddle's DataLoader, under each kind of parallelism
    runs:
      - acc_llama_single
      - acc_llama_dp
      - acc_llama_tp_sp
      - acc_llama_pp
      - acc_llama_tp_pp_sp
      - acc_llama_dp_pp
      - acc_llama_sharding_v2
      - acc_llama_tied_single
      - acc_llama_tied_tp
      - acc_llama_tied_pp
  qwen2:
    about: Qwen2 under each sharding stage, alone and beside another kind of parallelism
    runs:
      - acc_qwen2_single
      - acc_qwen2_tp_sharding
      - acc_qwen2_dp_sharding
      - acc_qwen2_pp_sharding
      - acc_qwen2_sharding2
      - acc_qwen2_sharding3
  interleaved:
    about: The interleaved pipeline, in both schedules
    runs: [acc_interleaved_1f1b, acc_interleaved_overlap, acc_interleaved_fthenb, acc_interleaved_balanced]
  context:
    about: Segment parallel, and ring context parallel
    runs: [acc_context_single, acc_context_segment, acc_context_ring]
  lora:
    about: Low-rank adapters on one card and with tensor parallel
    runs: [acc_lora_single, acc_lora_tp, acc_lora_tp_sp]
  reshard:
    about: Save with Adam's state under one layout, and resume under another
    runs: [acc_reshard_tp_to_sharding, acc_reshard_sharding_to_tp, acc_reshard_v1_to_v2]
  dropout:
    about: Dropout under recompute, resume and tensor parallel
    runs:
      - acc_dropout_single
      - acc_dropout_recompute_core_attn
      - acc_dropout_recompute_full_attn
      - acc_dropout_resume
      - acc_dropout_mp
      - acc_dropout_mp_recompute
      - acc_dropout_sp
  components:
    about: Schedules, samplers, clips and AdamW's options, each by itself
    runs: [acc_components]
  gradients:
    about: The families that train in other tasks, against finite differences and their formulas
    runs:
      - acc_gradients
      - families+family=gpt+relation=mathematics
      - families+family=qwen2+relation=mathematics
      - families+family=qwen2_moe+relation=mathematics
      - families+family=mixtral+relation=mathematics
      - families+family=deepseek_v2+relation=mathematics
      - families+family=deepseek_v3+relation=mathematics
      - families+family=vha+relation=mathematics
      - families+family=lora+relation=mathematics
  moe:
    about: Qwen2-MoE and DeepSeek-V2 with expert parallel, Mixtral with dp, and DeepSeek-V3
    runs:
      - acc_qwen_single
      - acc_qwen_ep
      - acc_deepseek_single
      - acc_deepseek_ep
      - acc_deepseek_v3_single
      - acc_mixtral_single
      - acc_mixtral_dp
  amp:
    about: Loss scaling through overflows; bfloat16 and float16 with master weights, emulated on a CPU
    runs:
      - acc_scaler_single
      - acc_scaler_mp
      - acc_scaler_pp
      - acc_scaler_sharding2
      - acc_bfloat16_single
      - acc_bfloat16_mp
      - acc_bfloat16_sharding
      - acc_float16_single
      - acc_float16_mp
      - acc_float16_pp
      - acc_float16_sharding2
      - acc_float16_sharding3
  trainer:
    about: PaddleNLP's own Trainer, with its sampler, evaluation and checkpoints
    runs:
      - acc_trainer_single
      - acc_trainer_dp
      - acc_trainer_mp
      - acc_trainer_pp
      - acc_trainer_sharding2
      - acc_trainer_reshard
      - acc_trainer_float16
      - acc_trainer_float16_resume
      - acc_trainer_qwen_single
      - acc_trainer_qwen_ep
  known-defects:
    about: Paddle's own defects, uncorrected
    runs:
      - acc_defect_pipeline_tied_norm
      - acc_defect_segment_exchange
      - acc_defect_sharding_v2_gradients
      - acc_defect_llama_kv_repeat
      - acc_defect_llama_kv_gradients
      - acc_defect_llama_head_shards
      - acc_defect_warm_restart_state
      - acc_defect_static_mp_norm
      - acc_defect_tensor_parallel_norm
      - acc_defect_stage3_weight_decay
      - acc_defect_recompute_full
      - acc_defect_aux_loss_accumulation
      - acc_defect_expert_gradients
  gpt2:
    about: The hybrid evaluation on pretrained GPT-2, which it downloads
    runs: [acc_gpt2_single, acc_gpt2_tp_pp_sp]
    opt_in: true
  full-size:
    about: The model of the 2021 suite, on two GPUs
    runs: [acc_full_single, acc_full_dp, acc_full_sharding, acc_full_mp]
    opt_in: true
  full-size-amp:
    about: The same in float16, as in 2021, on two GPUs
    runs: [acc_full_amp_single, acc_full_amp_dp, acc_full_amp_fleet_dp, acc_full_amp_sharding]
    opt_in: true

recipes:
  gpt: &training
    reference: acc_single_dygraph
    steps: 20
    shard_counts: [2]
    facts: [data_digest, weights_digest, model_parameters]
    replicas: [weights_crc]
    limits: &limits
      loss: {atol: 5e-6}
      lr: {rtol: 1e-5}
      grad_norm: {rtol: 1e-4}
      param_norm: {rtol: 1e-4}
      tokens: {atol: 0}
  accumulate: {<<: *training, reference: acc_accumulate_whole}
  full: {<<: *training, reference: acc_full_single}
  vha:
    <<: *training
    reference: acc_vha_single
    limits: {<<: *limits, vha_grad_norm: {rtol: 1e-4}}
  llama: {<<: *training, reference: acc_llama_single, steps: 12}
  qwen2: {<<: *training, reference: acc_qwen2_single, steps: 12}
  context: {<<: *training, reference: acc_context_single, steps: 12}
  # No run of these splits the data.
  vocabulary: {<<: *training, reference: acc_vocabulary_single, steps: 12, shard_counts: []}
  llama_tied: {<<: *training, reference: acc_llama_tied_single, steps: 12, shard_counts: []}
  lora: {<<: *training, reference: acc_lora_single, steps: 12, shard_counts: []}
  dropout: {<<: *training, reference: acc_dropout_single, steps: 12, shard_counts: []}
  # Ranks that hold parts of a tensor draw other masks than one card, so each layout has a curve of its own.
  dropout_mp: {<<: *training, reference: acc_dropout_mp, steps: 12, shard_counts: []}
  dropout_sp: {<<: *training, reference: acc_dropout_sp, steps: 12, shard_counts: []}
  components: {reference: acc_components, steps: 0, facts: [schedule.*, sampler.*, layout.*]}
  # This limit is too tight to hold between CPUs, so the runs answer to a single model of the same night.
  eval: &evaluation
    reference: acc_eval_single
    stored_truth: false
    steps: 2
    facts: [weights_digest, model_parameters]
    limits:
      loss: {rtol: 1.5e-7, float32_steps: 2}
      tokens: {atol: 0}
  gpt2: {<<: *evaluation, reference: acc_gpt2_single}
  embedding: {reference: acc_embedding_data, steps: 0, facts: [data_digest]}
  tuner: {reference: acc_tuner_plan, steps: 0, facts: [meshes, cost, plan.*]}

  # docs/experts.md, docs/amp.md and docs/trainer.md explain these.
  mixtral:
    <<: *training
    reference: acc_mixtral_single
    steps: 12
    limits: &routing
      <<: *limits
      aux_loss: {atol: 5e-6}
      expert0_tokens: {atol: 0}
      expert1_tokens: {atol: 0}
      expert2_tokens: {atol: 0}
      expert3_tokens: {atol: 0}
      expert4_tokens: {atol: 0}
      expert5_tokens: {atol: 0}
      expert6_tokens: {atol: 0}
      expert7_tokens: {atol: 0}
  qwen:
    <<: *training
    reference: acc_qwen_single
    steps: 12
    limits: {<<: *routing, gate_aux_loss: {atol: 5e-6}, gate_z_loss: {atol: 5e-6}}
  deepseek: &deepseek
    <<: *training
    reference: acc_deepseek_single
    steps: 12
    limits: {<<: *routing, gate_z_loss: {atol: 5e-6}}
  deepseek_v3: {<<: *deepseek, reference: acc_deepseek_v3_single, shard_counts: []}
  scaler:
    <<: *training
    reference: acc_scaler_single
    steps: 18
    limits: {<<: *limits, loss_scale: {atol: 0}, skipped: {atol: 0}}
  bfloat16:
    <<: *training
    reference: acc_bfloat16_single
    steps: 12
    limits: {<<: *limits, loss: {atol: 4e-3}, grad_norm: {rtol: 1.2e-2}, param_norm: {rtol: 1e-4}}
  float16:
    <<: *training
    reference: acc_float16_single
    steps: 12
    limits: &float16
      <<: *limits
      loss: {atol: 8e-4}
      grad_norm: {rtol: 1.5e-3}
      param_norm: {rtol: 2e-5}
      loss_scale: {atol: 0}
      skipped: {atol: 0}
  # These limits are those of the emulation. On GPUs, measure them with `accuracy calibrate`.
  full_amp:
    <<: *training
    reference: acc_full_amp_single
    limits: {<<: *limits, loss: {atol: 8e-4}, grad_norm: {rtol: 1.5e-3}}
  trainer: &trainer
    <<: *training
    reference: acc_trainer_single
    steps: 14
    shard_counts: []
    limits: &held_out {<<: *limits, held_out_loss: {atol: 5e-6}}
  trainer_float16:
    <<: *trainer
    reference: acc_trainer_float16
    limits: {<<: *float16, held_out_loss: {atol: 8e-4}}
  trainer_qwen:
    <<: *trainer
    reference: acc_trainer_qwen_single
    steps: 6
    limits: {<<: *held_out, gate_aux_loss: {atol: 5e-6}}

# What each rank must log to prove its mode. docs/runs.md explains the facts.
fact_sets:
  dygraph:
    program_ops: {equals: 0}
  static:
    program_ops: {min: 1}

  all_data:
    data_shard: {equals: 0/1}
  half_data:
    data_shard: {by_rank: [0/2, 1/2]}
  third_of_data:
    data_shard: {by_rank: [0/3, 1/3, 2/3]}
  every_token:
    unused_tokens: {equals: 0}

  whole_model:
    parameters: {of: model_parameters, min: 1, max: 1}
    optimizer_moments: {of: model_parameters, min: 1, max: 1}
  # Norms, position embeddings and some biases stay whole on both ranks.
  half_model:
    parameters: {of: model_parameters, min: 0.45, max: 0.6}
    optimizer_moments: {of: model_parameters, min: 0.45, max: 0.6}
  half_moments:
    parameters: {of: model_parameters, min: 1, max: 1}
    optimizer_moments: {of: model_parameters, min: 0.45, max: 0.6}
  # Stages 1 and 2 deal out whole tensors, and the GPT's embedding alone is 38% of it.
  dealt_moments:
    parameters: {of: model_parameters, min: 1, max: 1}
    optimizer_moments: {of: model_parameters, min: 0.35, max: 0.65}
  dealt_gradients:
    gradients: {of: model_parameters, max: 0.65}
  # Both stages hold the tied embedding.
  one_of_two_stages:
    parameters: {of: model_parameters, min: 0.45, max: 0.75}
    optimizer_moments: {of: model_parameters, min: 0.45, max: 0.75}
  third_of_model:
    parameters: {of: model_parameters, min: 0.28, max: 0.38}
    optimizer_moments: {of: model_parameters, min: 0.28, max: 0.38}
  third_of_moments:
    parameters: {of: model_parameters, min: 1, max: 1}
    optimizer_moments: {of: model_parameters, min: 0.28, max: 0.38}
  quarter_model:
    parameters: {of: model_parameters, min: 0.2, max: 0.4}
    optimizer_moments: {of: model_parameters, min: 0.2, max: 0.4}

  gpt_stage:
    decoder_layers: {equals: 1}
    attention_passes: {equals: 2}
  two_chunks:
    stage_layers: {by_rank: [0+3, 1+4, 2+5]}
  both_gpt_layers:
    decoder_layers: {equals: 2}
    activation_share: {equals: 1}
  half_sequence:
    activation_share: {equals: "0.5"}
  recomputed:
    micro_batches: {equals: 1}
    attention_passes: {min: 2}
  resumed:
    resumed_after_step: {equals: 7}
    resumed_from: {equals: dygraph}
    resumed_program_ops: {equals: 0}
  resharded:
    resumed_after_step: {equals: 7}
    resumed_from: {equals: shards}
  resumed_with_sharding_v2:
    resumed_optimizer_class: {equals: DygraphShardingOptimizerV2}
    resumed_optimizer_moments: {of: model_parameters, min: 0.45, max: 0.6}

  only_adapters_train:
    optimizer_moments: {of: model_parameters, max: 0.1}
    frozen_moved: {max: 0, otherwise: regression}
    adapters_moved: {min: 1e-4, otherwise: regression}
  dropping:
    dropped_share: {min: 0.05}
  # The ranks hold different heads, and the same hidden states.
  mp_masks:
    attention_masks: {equals: different, otherwise: regression}
    hidden_masks: {equals: equal, otherwise: regression}

  same_as_serial:
    output_error: {max: 1e-12, otherwise: regression}
    gradient_error: {max: 1e-12, otherwise: regression}
  mixing_weights_moved:
    vha_premix_weight_moved: {min: 1e-4, otherwise: regression}
    vha_postmix_U_moved: {min: 1e-4, otherwise: regression}
    vha_postmix_V_moved: {min: 1e-4, otherwise: regression}

  all_experts:
    experts_held: {equals: 8}
  half_experts:
    experts_held: {equals: 4}
    parameters: {of: model_parameters, max: 0.9}
    optimizer_moments: {of: parameters, min: 1, max: 1}
  master_weights:
    master_weights: {of: optimizer_moments, min: 1, max: 1, otherwise: regression}
    stale_weights: {max: 0, otherwise: regression}
  fine_masters:
    finer_masters: {min: 0.99, otherwise: regression}
  in_bfloat16:
    matmul_dtype: {equals: bfloat16}
    weight_dtype: {equals: bfloat16}
  in_float16:
    matmul_dtype: {equals: float16}
    weight_dtype: {equals: float16}
  float16_matmuls:
    matmul_dtype: {equals: float16}
  trainer_resumed:
    resumed_after_step: {equals: 8}

# Each run starts the script of its name. With `combine: mean` each rank logs the loss of its own data shard.
# Otherwise every rank logs the whole batch's, and `rank_limit` holds them together.
runs:
  acc_single_dygraph:
    recipe: gpt
    limits:
      loss: {atol: 1e-6}
    proves: [dygraph, all_data, whole_model]

  acc_single_static:
    recipe: gpt
    limits:
      loss: {atol: 1e-6}
    proves: [static, all_data, whole_model]

  acc_dp_dygraph:
    recipe: gpt
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, whole_model]

  # In the static parallel runs Paddle itself takes the token-weighted mean, and every rank logs it.
  acc_dp_static:
    recipe: gpt
    ranks: 2
    shards: [0, 1]
    rank_limit: {atol: 1e-7}
    proves: [static, half_data, whole_model]

  acc_sharding_static:
    recipe: gpt
    ranks: 2
    shards: [0, 1]
    rank_limit: {atol: 1e-7}
    proves: [static, half_data, half_moments]

  acc_mp_static:
    recipe: gpt
    ranks: 2
    rank_limit: {atol: 1e-7}
    limits:
      loss: {atol: 2e-6}
    proves: [static, all_data, half_model]

  acc_mp_dygraph:
    recipe: gpt
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model, both_gpt_layers]

  acc_mp_sp_dygraph:
    recipe: gpt
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model, both_gpt_layers, half_sequence]

  acc_sharding1_dygraph:
    recipe: gpt
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, dealt_moments]
    facts:
      gradients: {of: model_parameters, min: 1, max: 1}

  acc_sharding2_dygraph:
    recipe: gpt
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, dealt_moments, dealt_gradients]

  acc_sharding3_dygraph: &stage3
    recipe: gpt
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, dealt_moments, dealt_gradients]
    facts:
      parameters: {of: model_parameters, min: 0.45, max: 0.6}

  acc_pp_dygraph: &pp
    recipe: gpt
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, one_of_two_stages, gpt_stage]

  acc_hybrid_tp_pp_sp:
    recipe: gpt
    ranks: 4
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, quarter_model, gpt_stage, half_sequence]

  acc_hybrid_dp_mp:
    recipe: gpt
    ranks: 4
    combine: mean
    shards: [0, 0, 1, 1]
    rank_limit: {atol: 1e-7}
    proves: [dygraph, half_model, both_gpt_layers]
    facts:
      data_shard: {by_rank: [0/2, 0/2, 1/2, 1/2]}

  acc_eval_single:
    recipe: eval

  acc_eval_tp_pp_sp: &eval_parallel
    recipe: eval
    ranks: 4
    proves: [half_sequence]
    facts:
      parameters: {of: model_parameters, min: 0.2, max: 0.4}

  acc_fleet_dp_static:
    recipe: gpt
    ranks: 2
    combine: mean
    proves: [static, half_data, whole_model]
    facts:
      meta_optimizers: {equals: RawProgramOptimizer}

  acc_fleet_sharding_static:
    recipe: gpt
    ranks: 2
    combine: mean
    proves: [static, half_data, dealt_moments]
    facts:
      parameters: {of: model_parameters, min: 0.35, max: 0.65}
      meta_optimizers: {equals: ShardingOptimizer}

  acc_fleet_mp_static: &fleet_mp
    recipe: gpt
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [static, all_data, half_model]
    facts:
      meta_optimizers: {equals: ShardingOptimizer}

  acc_auto_dp_dygraph:
    recipe: gpt
    ranks: 2
    shards: [0, 1]
    rank_limit: {atol: 1e-7}
    proves: [dygraph, half_data, whole_model]
    facts:
      split_parameters: {equals: 0}

  acc_auto_mp_dygraph:
    recipe: gpt
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model]
    facts:
      split_parameters: {min: 1}

  acc_embedding_data:
    recipe: embedding
    ranks: 2
    proves: [same_as_serial]
    facts:
      local_output: {by_rank: [9x23x16, 8x23x16]}

  acc_embedding_columns:
    recipe: embedding
    ranks: 2
    proves: [same_as_serial]
    facts:
      local_output: {equals: 17x23x8}

  acc_tuner_plan:
    recipe: tuner

  acc_tuner_train:
    recipe: gpt
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [static, all_data, half_model]
    facts:
      split_parameters: {min: 1}
      placed_by: {equals: plan}

  acc_vha_single:
    recipe: vha
    proves: [dygraph, all_data, whole_model, mixing_weights_moved]

  acc_vha_dp:
    recipe: vha
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, whole_model, mixing_weights_moved]

  acc_accumulate_whole:
    recipe: accumulate
    proves: [dygraph, all_data, whole_model]
    facts:
      micro_batches: {equals: 1}

  acc_accumulate_micro:
    recipe: accumulate
    proves: [dygraph, all_data, whole_model]
    facts:
      micro_batches: {equals: 4}

  acc_accumulate_dp:
    recipe: accumulate
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, whole_model]
    facts:
      micro_batches: {equals: 2}

  acc_recompute_core_attn: &recompute
    recipe: gpt
    proves: [dygraph, all_data, whole_model, recomputed]

  acc_recompute_full_attn: *recompute

  acc_resume_dygraph:
    recipe: gpt
    segments: stitch
    proves: [dygraph, all_data, whole_model, resumed]

  acc_resume_static:
    recipe: gpt
    segments: stitch
    proves: [static, all_data, whole_model, resumed]
    facts:
      resumed_from: {equals: static}
      resumed_program_ops: {min: 1}

  acc_resume_dygraph_to_static:
    recipe: gpt
    segments: stitch
    proves: [dygraph, all_data, whole_model, resumed]
    facts:
      resumed_program_ops: {min: 1}

  acc_vocabulary_single:
    recipe: vocabulary
    proves: [dygraph, all_data, whole_model, every_token]

  acc_vocabulary_mp_static:
    recipe: vocabulary
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [static, all_data, half_model, every_token]
    facts:
      split_parameters: {min: 1}

  acc_vocabulary_mp_fleet_static:
    recipe: vocabulary
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [static, all_data, half_model, every_token]
    facts:
      meta_optimizers: {equals: ShardingOptimizer}

  acc_vocabulary_mp_dygraph:
    recipe: vocabulary
    ranks: 4
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, quarter_model, every_token]
    facts:
      logit_share: {equals: 1}

  acc_vocabulary_split_loss:
    recipe: vocabulary
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model, half_sequence, every_token]
    facts:
      logit_share: {equals: "0.5"}

  acc_vocabulary_mp_overlap:
    recipe: vocabulary
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model, every_token]
    facts:
      switches: {equals: mp_async_allreduce+mp_skip_c_identity}

  acc_vocabulary_sp_overlap:
    recipe: vocabulary
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model, half_sequence, every_token]
    facts:
      switches: {equals: sp_async_reduce_scatter+recompute_allgather}

  acc_llama_single:
    recipe: llama
    proves: [dygraph, all_data, whole_model]
    facts:
      left_padded_rows: {min: 0.5}
      batches_per_epoch: {equals: 5}

  acc_llama_dp:
    recipe: llama
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, whole_model]
    facts:
      micro_batches: {equals: 6}
      attention_passes: {equals: 12}

  acc_llama_tp_sp:
    recipe: llama
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model, half_sequence]
    facts:
      micro_batches: {equals: 3}
      attention_passes: {equals: 6}

  acc_llama_pp:
    recipe: llama
    ranks: 3
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, third_of_model]
    facts:
      model_class: {equals: PipelineParallel}
      stage_layers: {by_rank: [0+1, 2+3, 4+5]}
      attention_passes: {equals: 8}

  acc_llama_tp_pp_sp:
    recipe: llama
    ranks: 4
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, quarter_model, half_sequence]
    facts:
      stage_layers: {by_rank: [0+1+2, 0+1+2, 3+4+5, 3+4+5]}

  acc_llama_dp_pp:
    recipe: llama
    ranks: 4
    combine: mean
    shards: [0, 0, 1, 1]
    rank_limit: {atol: 1e-7}
    proves: [dygraph, half_model]
    facts:
      data_shard: {by_rank: [0/2, 0/2, 1/2, 1/2]}
      stage_layers: {by_rank: [0+1+2, 3+4+5, 0+1+2, 3+4+5]}
      switches: {equals: use_batch_p2p_comm+delay_scale_loss}

  acc_llama_sharding_v2:
    recipe: llama
    ranks: 3
    rank_limit: {atol: 1e-7}
    proves: [dygraph, third_of_data, third_of_moments]
    facts:
      optimizer_class: {equals: DygraphShardingOptimizerV2}

  acc_llama_tied_single:
    recipe: llama_tied
    proves: [dygraph, all_data, whole_model, recomputed]

  acc_llama_tied_tp: &llama_tied_tp
    recipe: llama_tied
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model]
    facts:
      decoder_layers: {equals: 2}

  acc_llama_tied_pp:
    recipe: llama_tied
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, one_of_two_stages]
    facts:
      stage_layers: {by_rank: [0, 1]}

  acc_qwen2_single:
    recipe: qwen2
    proves: [dygraph, all_data, whole_model]

  acc_qwen2_tp_sharding:
    recipe: qwen2
    ranks: 4
    combine: mean
    shards: [0, 0, 1, 1]
    rank_limit: {atol: 1e-7}
    proves: [dygraph, half_model, half_sequence]
    facts:
      data_shard: {by_rank: [0/2, 0/2, 1/2, 1/2]}
      optimizer_moments: {of: model_parameters, min: 0.2, max: 0.3}

  acc_qwen2_dp_sharding:
    recipe: qwen2
    ranks: 4
    rank_limit: {atol: 1e-7}
    proves: [dygraph, dealt_moments]
    facts:
      data_shard: {by_rank: [0/4, 1/4, 2/4, 3/4]}
      switches: {equals: tensor_fusion}

  acc_qwen2_pp_sharding:
    recipe: qwen2
    ranks: 4
    combine: mean
    shards: [0, 1, 0, 1]
    rank_limit: {atol: 1e-7}
    proves: [dygraph, half_model]
    facts:
      data_shard: {by_rank: [0/2, 1/2, 0/2, 1/2]}
      optimizer_moments: {of: model_parameters, min: 0.2, max: 0.3}
      switches: {equals: sharding_comm_overlap}

  acc_qwen2_sharding2:
    recipe: qwen2
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, dealt_moments]
    facts:
      model_class: {equals: GroupShardedStage2}

  acc_qwen2_sharding3:
    recipe: qwen2
    ranks: 3
    rank_limit: {atol: 1e-7}
    proves: [dygraph, third_of_data, third_of_model]
    facts:
      model_class: {equals: GroupShardedStage3}

  acc_interleaved_1f1b: &interleaved_1f1b
    recipe: llama
    ranks: 3
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, third_of_model, two_chunks]
    facts:
      model_class: {equals: PipelineParallelWithInterleave}

  acc_interleaved_overlap:
    <<: *interleaved_1f1b
    facts:
      model_class: {equals: PipelineParallelWithInterleave}
      switches: {equals: overlap_p2p_comm}

  acc_interleaved_fthenb:
    recipe: llama
    ranks: 3
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, third_of_model, two_chunks]
    facts:
      model_class: {equals: PipelineParallelWithInterleaveFthenB}

  acc_interleaved_balanced:
    recipe: llama
    ranks: 3
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, third_of_model, two_chunks]
    facts:
      model_class: {equals: VPPFhenBInBalancedMemory}

  acc_context_single:
    recipe: context
    proves: [dygraph, all_data, whole_model]

  acc_context_segment:
    recipe: context
    ranks: 4
    combine: mean
    shards: [0, 0, 1, 1]
    rank_limit: {atol: 1e-7}
    proves: [dygraph, whole_model, half_sequence]
    facts:
      data_shard: {by_rank: [0/2, 0/2, 1/2, 1/2]}
      query_share: {equals: 1}

  acc_context_ring:
    recipe: context
    ranks: 3
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, whole_model]
    facts:
      activation_share: {equals: "0.333333"}
      query_share: {equals: "0.333333"}

  acc_lora_single:
    recipe: lora
    proves: [dygraph, all_data, only_adapters_train]
    facts:
      parameters: {of: model_parameters, min: 1, max: 1}

  acc_lora_tp:
    recipe: lora
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model, only_adapters_train]
    facts:
      activation_share: {equals: 1}

  acc_lora_tp_sp:
    recipe: lora
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model, half_sequence, only_adapters_train]

  acc_reshard_tp_to_sharding:
    recipe: llama
    ranks: 2
    rank_limit: {atol: 1e-7}
    segments: stitch
    proves: [dygraph, all_data, half_model, resharded, resumed_with_sharding_v2]

  acc_reshard_sharding_to_tp:
    recipe: llama
    ranks: 2
    rank_limit: {atol: 1e-7}
    segments: stitch
    proves: [dygraph, half_data, half_moments, resharded]
    facts:
      optimizer_class: {equals: DygraphShardingOptimizerV2}
      resumed_parameters: {of: model_parameters, min: 0.45, max: 0.6}

  acc_reshard_v1_to_v2:
    recipe: llama
    ranks: 2
    rank_limit: {atol: 1e-7}
    segments: stitch
    proves: [dygraph, half_data, dealt_moments, resharded, resumed_with_sharding_v2]
    facts:
      optimizer_class: {equals: DygraphShardingOptimizer}

  acc_dropout_single:
    recipe: dropout
    proves: [dygraph, all_data, whole_model, dropping]

  acc_dropout_recompute_core_attn:
    recipe: dropout
    proves: [dygraph, all_data, whole_model, dropping, recomputed]

  acc_dropout_recompute_full_attn:
    recipe: dropout
    proves: [dygraph, all_data, whole_model, dropping, recomputed]

  acc_dropout_resume:
    recipe: dropout
    segments: stitch
    proves: [dygraph, all_data, whole_model, dropping, resumed]

  acc_dropout_mp:
    recipe: dropout_mp
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model, dropping, mp_masks]

  acc_dropout_mp_recompute:
    recipe: dropout_mp
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model, dropping, mp_masks, recomputed]

  acc_dropout_sp:
    recipe: dropout_sp
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model, half_sequence, dropping, mp_masks]
    facts:
      hidden_masks: {equals: different, otherwise: regression}

  acc_components: &components
    recipe: components
    facts:
      schedules_changed_by_resume: {equals: none, otherwise: regression}
      adamw_error: &rounding {max: 1e-6, otherwise: regression}
      amsgrad_error: *rounding
      groups_error: *rounding
      rate_ratio_error: *rounding
      clip_value_error: *rounding
      clip_tensor_error: *rounding
      clip_global_error: *rounding
      clip_global_skipping_error: *rounding
      recompute_segments_error: *rounding
      adam_l2_error: *rounding
      clip_in_place_error: *rounding
      alibi_error: *rounding
      dynamic_rope_error: *rounding
      lora_error: *rounding
      lora_rank_stabilized_error: *rounding
      lora_mixer_error: *rounding

  # docs/defects.md explains these. Each is one of the runs above, without its correction.
  acc_defect_pipeline_tied_norm:
    <<: *pp
    known_defect:
      reason: the pipeline counts a tied weight twice in the global norm
      findings: [out_of_tolerance]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 1.74e-3
      sizes: {grad_norm: 0.318}

  acc_defect_segment_exchange:
    recipe: context
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, whole_model, half_sequence]
    known_defect:
      reason: segment parallel swaps the inputs and outputs of its all-to-all
      findings: [out_of_tolerance]
      metric: loss
      first_bad_step: 1
      max_abs_diff: 1.01
      sizes: {grad_norm: 0.583, param_norm: 1.29e-2}

  acc_defect_sharding_v2_gradients:
    recipe: llama
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, half_moments]
    facts:
      optimizer_class: {equals: DygraphShardingOptimizerV2}
    known_defect:
      reason: sharding v2 without main_grad has no gradients from step 2
      findings: [out_of_tolerance]
      metric: grad_norm
      first_bad_step: 2
      max_abs_diff: 0.902
      sizes: {grad_norm: 2.78, param_norm: 2.18e-2}

  acc_defect_llama_kv_repeat:
    <<: *llama_tied_tp
    known_defect:
      reason: Llama repeats a key/value head that tp ranks share for all ranks' queries
      findings: [crash]
      error: Input(X) and Input(Y) has error dim

  acc_defect_llama_kv_gradients:
    <<: *llama_tied_tp
    known_defect:
      reason: Llama never reduces the gradients of keys and values that tp ranks share
      findings: [out_of_tolerance, ranks_disagree]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 3.92e-2
      sizes: {grad_norm: 0.616, param_norm: 8.51e-3}

  acc_defect_llama_head_shards:
    recipe: llama
    ranks: 2
    rank_limit: {atol: 1e-7}
    segments: stitch
    proves: [dygraph, all_data, half_model, resharded]
    known_defect:
      reason: a sharded checkpoint keeps only one tp rank's part of Llama's output layer
      findings: [out_of_tolerance]
      metric: loss
      first_bad_step: 8
      max_abs_diff: 0.383
      sizes: {grad_norm: 0.268}

  acc_defect_warm_restart_state:
    <<: *components
    known_defect:
      reason: a cosine schedule with warm restarts begins again after a resume
      findings: [fact_out_of_bounds]
      metric: schedules_changed_by_resume

  acc_defect_static_mp_norm:
    <<: *fleet_mp
    known_defect:
      reason: the static sharding optimizer leaves mp rank 1 out of the global norm
      findings: [out_of_tolerance]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 5.55e-3
      sizes: {grad_norm: 0.113}

  acc_defect_tensor_parallel_norm:
    <<: *fleet_mp
    facts:
      meta_optimizers: {equals: TensorParallelOptimizer}
    known_defect:
      reason: the static tensor-parallel optimizer never reduces the global norm
      findings: [out_of_tolerance, ranks_disagree]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 9.18e-3
      sizes: {grad_norm: 0.549, param_norm: 2.85e-3}

  acc_defect_stage3_weight_decay:
    <<: *stage3
    known_defect:
      reason: sharding stage 3 loses the weight decay of sliced parameters
      findings: [out_of_tolerance]
      metric: loss
      first_bad_step: 3
      max_abs_diff: 5.8e-4
      sizes: {grad_norm: 5.02e-4, param_norm: 3.79e-3}

  acc_defect_recompute_full:
    <<: *recompute
    known_defect:
      reason: PaddleNLP's recompute granularity "full" recomputes nothing
      findings: [mode_not_proven]
      metric: attention_passes

  acc_qwen_single:
    recipe: qwen
    proves: [dygraph, all_data, whole_model, all_experts, every_token]

  acc_qwen_ep:
    recipe: qwen
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, half_experts]

  acc_deepseek_single:
    recipe: deepseek
    proves: [dygraph, all_data, whole_model, all_experts, every_token]

  acc_deepseek_ep:
    recipe: deepseek
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, half_experts]

  # Its routers' biases get no gradient, and so no moments.
  acc_deepseek_v3_single:
    recipe: deepseek_v3
    proves: [dygraph, all_data, all_experts, every_token]
    facts:
      model_class: {equals: DeepseekV3ForCausalLM}

  acc_mixtral_single:
    recipe: mixtral
    proves: [dygraph, all_data, whole_model, all_experts, every_token]

  acc_mixtral_dp:
    recipe: mixtral
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, whole_model, all_experts]

  acc_scaler_single:
    recipe: scaler
    proves: [dygraph, all_data, whole_model, every_token]

  acc_scaler_mp:
    recipe: scaler
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model]
    facts:
      model_class: {equals: TensorParallel}

  acc_scaler_pp:
    recipe: scaler
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, one_of_two_stages]
    facts:
      stage_layers: {by_rank: [0, 1]}

  acc_scaler_sharding2:
    recipe: scaler
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, dealt_moments, dealt_gradients]

  acc_bfloat16_single:
    recipe: bfloat16
    proves: [dygraph, all_data, whole_model, in_bfloat16, master_weights, fine_masters]

  acc_bfloat16_mp:
    recipe: bfloat16
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model, in_bfloat16, master_weights, fine_masters]

  acc_bfloat16_sharding:
    recipe: bfloat16
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, dealt_moments, in_bfloat16, master_weights, fine_masters]

  acc_float16_single:
    recipe: float16
    proves: [dygraph, all_data, whole_model, in_float16, master_weights, fine_masters]

  acc_float16_mp:
    recipe: float16
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, half_model, in_float16, master_weights, fine_masters]

  acc_float16_pp:
    recipe: float16
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dygraph, all_data, one_of_two_stages, in_float16, master_weights, fine_masters]
    facts:
      optimizer_class: {equals: MixPrecisionOptimizer}

  acc_float16_sharding2:
    recipe: float16
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, dealt_moments, dealt_gradients, in_float16, master_weights, fine_masters]

  acc_float16_sharding3:
    recipe: float16
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, half_model, in_float16, master_weights]
    facts:
      # The last rank's slices are padded with zeros.
      finer_masters: {min: 0.9, otherwise: regression}

  # The Trainer averages the loss over the ranks itself.
  acc_trainer_single:
    recipe: trainer
    proves: [whole_model, every_token]
    facts:
      micro_batches: {equals: 4}

  acc_trainer_dp:
    recipe: trainer
    ranks: 2
    rank_limit: {atol: 1e-7}
    segments: stitch
    proves: [whole_model, trainer_resumed]
    facts:
      micro_batches: {equals: 2}
      resumed_model_class: {equals: DataParallel}
      resumed_attention_passes: {equals: 4}

  acc_trainer_mp:
    recipe: trainer
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [half_model, half_sequence]

  acc_trainer_pp:
    recipe: trainer
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [one_of_two_stages]
    facts:
      model_class: {equals: PipelineParallel}

  acc_trainer_sharding2:
    recipe: trainer
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [dealt_moments]
    facts:
      model_class: {equals: GroupShardedStage2}

  acc_trainer_reshard:
    recipe: trainer
    ranks: 2
    rank_limit: {atol: 1e-7}
    segments: stitch
    proves: [half_model, trainer_resumed]
    facts:
      resumed_parameters: {of: model_parameters, min: 1, max: 1}
      resumed_optimizer_moments: {of: model_parameters, min: 0.45, max: 0.6}

  # Its first step has a rate of 0, and leaves the master weights as coarse as they began.
  acc_trainer_float16:
    recipe: trainer_float16
    proves: [whole_model, in_float16, master_weights]

  acc_trainer_float16_resume:
    recipe: trainer_float16
    segments: stitch
    proves: [whole_model, in_float16, master_weights, trainer_resumed]
    facts:
      loaded_finer_masters: {min: 0.99, otherwise: regression}
      loaded_stale_weights: {max: 0, otherwise: regression}

  acc_trainer_qwen_single:
    recipe: trainer_qwen
    proves: [whole_model, all_experts]

  acc_trainer_qwen_ep: &trainer_qwen_ep
    recipe: trainer_qwen
    ranks: 2
    rank_limit: {atol: 1e-7}
    proves: [half_experts]

  acc_defect_aux_loss_accumulation:
    recipe: deepseek
    proves: [dygraph, all_data, whole_model, all_experts]
    facts:
      micro_batches: {equals: 2}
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

  acc_defect_expert_gradients:
    <<: *trainer_qwen_ep
    known_defect:
      reason: the Trainer neither averages the experts' gradients nor clips by the whole norm
      findings: [out_of_tolerance, ranks_disagree]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 7.5e-4
      sizes: {grad_norm: 4.0e-2, gate_aux_loss: 2.4e-3, held_out_loss: 6.5e-4}

  # This one downloads the weights, and the next reads them from the cache.
  acc_gpt2_single:
    recipe: gpt2
    private_network: false
    alone: true
    timeout: 3600
    stall_timeout: 1800

  acc_gpt2_tp_pp_sp:
    <<: *eval_parallel
    recipe: gpt2
    alone: true
    timeout: 3600
    stall_timeout: 1800

  acc_full_amp_single:
    recipe: full_amp
    device: gpu
    proves: [dygraph, all_data, whole_model, float16_matmuls]

  acc_full_amp_dp:
    recipe: full_amp
    device: gpu
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, whole_model, float16_matmuls]

  acc_full_amp_fleet_dp:
    recipe: full_amp
    device: gpu
    ranks: 2
    combine: mean
    proves: [static, half_data, whole_model, float16_matmuls]
    facts:
      meta_optimizers: {equals: "RawProgramOptimizer,AMPOptimizer"}

  acc_full_amp_sharding:
    recipe: full_amp
    device: gpu
    ranks: 2
    combine: mean
    proves: [static, half_data, float16_matmuls]
    facts:
      # Whole tensors are dealt out, and the embedding alone is half of this model.
      optimizer_moments: {of: model_parameters, min: 0.35, max: 0.65}
      meta_optimizers: {equals: "ShardingOptimizer,AMPOptimizer"}

  acc_full_single:
    recipe: full
    device: gpu
    proves: [dygraph, all_data, whole_model]

  acc_full_dp:
    recipe: full
    device: gpu
    ranks: 2
    combine: mean
    proves: [dygraph, half_data, whole_model]

  acc_full_sharding:
    recipe: full
    device: gpu
    ranks: 2
    shards: [0, 1]
    rank_limit: {atol: 1e-7}
    proves: [static, half_data, half_moments]

  acc_full_mp:
    recipe: full
    device: gpu
    ranks: 2
    rank_limit: {atol: 1e-7}
    limits:
      loss: {atol: 2e-6}
    proves: [static, all_data, half_model]
