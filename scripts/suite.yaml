# The built-in suite. docs/reference/suite-keys.md describes the keys, and docs/built-in/guards.md the runs.
schema: 1
groundtruth: ../groundtruth
scripts: .
default: [single, dp, sharding, mp]
jobs: auto
defaults:
  logs: log_dir
  cwd: null
  timeout: 600
  stall_timeout: 120
  private_network: true
  fingerprints: true
  fork_server: run.sh

matrix:
  fleet: matrix/fleet.yaml
  fleet-amp: matrix/fleet-amp.yaml
  semi-auto: matrix/semi-auto.yaml
  models: matrix/models.yaml
  layouts: matrix/layouts.yaml
  context: matrix/context.yaml
  dropout: matrix/dropout.yaml
  moe: matrix/moe.yaml
  initialisation: matrix/initialisation.yaml
  families: matrix/families.yaml
  finetuning: matrix/finetuning.yaml
  trainer: matrix/trainer.yaml
  trainer-options: matrix/trainer-options.yaml
  trainer-dropout: matrix/trainer-dropout.yaml
  full-size: matrix/full-size.yaml
  full-size-amp: matrix/full-size-amp.yaml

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

  # Selections from the matrices.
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
    runs: [
      acc_single_dygraph, acc_mp_static, acc_fleet_mp_static, acc_vocabulary_mp_dygraph, acc_vocabulary_split_loss,
      acc_vocabulary_mp_overlap, acc_vocabulary_sp_overlap,
    ]
  llama:
    about: Llama on padded rows from Paddle's DataLoader, under each kind of parallelism
    runs: [
      acc_llama_single, acc_llama_dp, acc_llama_tp_sp, acc_llama_pp, acc_llama_tp_pp_sp, acc_llama_dp_pp,
      acc_llama_sharding_v2, acc_llama_tied_single, acc_llama_tied_tp, acc_llama_tied_pp,
    ]
  qwen2:
    about: Qwen2 under each sharding stage, alone and beside another kind of parallelism
    runs: [
      acc_qwen2_single, acc_qwen2_tp_sharding, acc_qwen2_dp_sharding, acc_qwen2_pp_sharding, acc_qwen2_sharding2,
      acc_qwen2_sharding3,
    ]
  interleaved:
    about: The interleaved pipeline, in both schedules
    runs: [acc_interleaved_1f1b, acc_interleaved_overlap, acc_interleaved_fthenb, acc_interleaved_balanced]
  lora:
    about: Low-rank adapters on one card and with tensor parallel
    runs: [acc_lora_single, acc_lora_tp, acc_lora_tp_sp]
  reshard:
    about: Save with Adam's state under one layout, and resume under another
    runs: [acc_reshard_tp_to_sharding, acc_reshard_sharding_to_tp, acc_reshard_v1_to_v2, acc_resharding]
  components:
    about: Schedules, samplers, clips, AdamW's options and split layers, each by itself
    runs: [acc_components, acc_split_layers]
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
  amp:
    about: Loss scaling through overflows; bfloat16 and float16 with master weights, emulated on a CPU
    runs: [
      acc_scaler_single, acc_scaler_mp, acc_scaler_pp, acc_scaler_sharding2, acc_bfloat16_single, acc_bfloat16_mp,
      acc_bfloat16_sharding, acc_float16_single, acc_float16_mp, acc_float16_pp, acc_float16_sharding2,
      acc_float16_sharding3,
    ]
  known-defects:
    about: Paddle's own defects, uncorrected. The matrices add theirs.
    runs: [acc_defect_warm_restart_state, acc_defect_whole_input]
  gpt2:
    about: The hybrid evaluation on pretrained GPT-2, which it downloads
    runs: [acc_gpt2_single, acc_gpt2_tp_pp_sp]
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

  # recipes.sh explains these.
  # Neighbouring float32 values are 4.8e-7 apart at their loss, so 2e-6 allows four such steps.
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
    limits: &bfloat16 {<<: *limits, loss: {atol: 4e-3}, grad_norm: {rtol: 1.2e-2}, param_norm: {rtol: 1e-4}}
  context_bfloat16: {<<: *training, reference: context+precision=bfloat16, steps: 12, limits: *bfloat16}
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
  trainer: &trainer
    <<: *training
    reference: acc_trainer_single
    steps: 14
    shard_counts: []
    limits: &held_out {<<: *limits, held_out_loss: {atol: 5e-6}}
  trainer_float16: {<<: *trainer, reference: acc_trainer_float16, limits: {<<: *float16, held_out_loss: {atol: 8e-4}}}
  trainer_deep: {<<: *trainer, reference: acc_trainer_deep, steps: 4}
  trainer_qwen:
    <<: *trainer
    reference: acc_trainer_qwen_single
    steps: 6
    limits: {<<: *held_out, gate_aux_loss: {atol: 5e-6}}
  # These limits are those of the emulation. On GPUs, measure them with `accuracy calibrate`.
  full_amp:
    <<: *training
    reference: acc_full_amp_single
    limits: {<<: *limits, loss: {atol: 8e-4}, grad_norm: {rtol: 1.5e-3}}

# What each rank must log to prove its mode.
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
  quarter_of_data:
    data_shard: {by_rank: [0/4, 1/4, 2/4, 3/4]}
  two_replicas:
    data_shard: {by_rank: [0/2, 0/2, 1/2, 1/2]}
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
    attention_passes: {of: micro_batches, min: 2}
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

  # For the irregular model, of which the ranks hold less even parts.
  split_model:
    parameters: {of: model_parameters, max: 0.65}
  split_moments:
    optimizer_moments: {of: model_parameters, max: 0.7}
  sharding_v1:
    optimizer_class: {equals: DygraphShardingOptimizer}
  sharding_v2:
    optimizer_class: {equals: DygraphShardingOptimizerV2}
  stage2:
    model_class: {equals: GroupShardedStage2}
    optimizer_moments: {of: model_parameters, max: 0.7}
  stage3:
    model_class: {equals: GroupShardedStage3}
    sliced_parameters: {min: 9}
  overlapped_parameters:
    waiting_layers: {min: 10}
  replayed:
    block_passes: {equals: 2}
    not_replayed: {equals: none, otherwise: regression}
  fresh_weights:
    stale_weights: {max: 0, otherwise: regression}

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

# A core run starts the script of its name. With `combine: mean` each rank logs the loss of its own data shard.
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

  # These train nothing.
  acc_eval_single:
    script: run.sh
    args: [evaluate, $fixed_weights, --vocab_size, 999]  # An odd vocabulary, like GPT-2's.
    recipe: eval

  acc_eval_tp_pp_sp: &eval_parallel
    script: run.sh
    args: [evaluate, $fixed_weights, --vocab_size, 999, --mp_degree, 2, --pp_degree, 2, --sequence_parallel]
    recipe: eval
    ranks: 4
    proves: [half_sequence]
    facts:
      parameters: {of: model_parameters, min: 0.2, max: 0.4}

  # This one downloads the weights, and the next reads them from the cache.
  acc_gpt2_single:
    script: run.sh
    args: [evaluate, $fixed_weights, --gpt2, openai-community/gpt2, --max_seq_len, 128]
    recipe: gpt2
    private_network: false
    alone: true
    timeout: 3600
    stall_timeout: 1800

  acc_gpt2_tp_pp_sp:
    <<: *eval_parallel
    args: [
      evaluate, $fixed_weights, --gpt2, openai-community/gpt2, --max_seq_len, 128,
      --mp_degree, 2, --pp_degree, 2, --sequence_parallel,
    ]
    recipe: gpt2
    alone: true
    timeout: 3600
    stall_timeout: 1800

  acc_embedding_data:
    script: run.sh
    args: [embedding, --split, data]
    recipe: embedding
    ranks: 2
    proves: [same_as_serial]
    facts:
      local_output: {by_rank: [9x23x16, 8x23x16]}

  acc_embedding_columns:
    script: run.sh
    args: [embedding, --split, columns]
    recipe: embedding
    ranks: 2
    proves: [same_as_serial]
    facts:
      local_output: {equals: 17x23x8}

  acc_split_layers:
    script: run.sh
    args: [split_layers, gathered_output, lora_column, lora_row, broadcast]
    ranks: 2
    steps: 0
    facts:
      gathered_output_error: &linear_rounding {max: 1e-5, otherwise: regression}
      lora_column_error: *linear_rounding
      lora_row_error: *linear_rounding
      broadcast_error: {max: 0, otherwise: regression}

  acc_defect_whole_input:
    script: run.sh
    args: [split_layers, whole_input]
    ranks: 2
    steps: 0
    facts: {whole_input_error: *linear_rounding}
    known_defect:
      reason: a row-parallel layer that splits its input itself hands back a scrambled gradient
      findings: [fact_out_of_bounds]
      metric: whole_input_error
      sizes: {}

  acc_resharding:
    script: run.sh
    args: [resharding, --folder, $scratch]
    ranks: 4
    steps: 0
    facts:
      cases: {equals: 18}
      wrong_cases: {equals: none, otherwise: regression}

  acc_tuner_plan:
    script: run.sh
    args: [tuner, --cluster_devices, 8, --global_batch_size, 8, --max_seq_len, 512, --max_lr, 1e-5, --grad_clip, 0.2]
    env: {FLAGS_enable_pir_api: 0}
    recipe: tuner

  acc_components: &components
    script: run.sh
    args: [components, --corrections, "warm_restart_state,moe_cumsum"]
    recipe: components
    facts:
      schedules_changed_by_resume: &none {equals: none, otherwise: regression}
      schedules_changed_by_a_jump: *none
      optimizers_changed_by_resume: *none
      changed_by_recompute: *none
      rotary_tables_spoilt_by_16_bits: *none
      initialisers_with_wrong_spread: *none
      worker_draws_not_repeatable: &zero_count {max: 0, otherwise: regression}
      worker_draws_shared: *zero_count
      names_matched_wrongly: *zero_count
      recompute_casts_otherwise: *zero_count
      adamw_error: &rounding {max: 1e-6, otherwise: regression}
      amsgrad_error: *rounding
      groups_error: *rounding
      rate_ratio_error: *rounding
      clip_value_error: *rounding
      clip_tensor_error: *rounding
      clip_global_error: *rounding
      clip_global_skipping_error: *rounding
      adam_in_one_kernel_error: *rounding
      whole_number_decay_error: *rounding
      adam_l2_error: *rounding
      set_rate_error: *rounding
      main_grad_groups_error: *rounding
      minimize_error: *rounding
      clip_in_place_error: *rounding
      alibi_error: *rounding
      dynamic_rope_error: *rounding
      lora_error: *rounding
      lora_rank_stabilized_error: *rounding
      lora_mixer_error: *rounding
      lora_convolution_error: *rounding
      cross_entropy_error: *rounding
      gates_error: *rounding

  acc_defect_warm_restart_state:
    <<: *components
    args: [components, --corrections, moe_cumsum]
    known_defect:
      reason: a cosine schedule with warm restarts begins again after a resume
      findings: [fact_out_of_bounds]
      metric: schedules_changed_by_resume
      sizes: {}
