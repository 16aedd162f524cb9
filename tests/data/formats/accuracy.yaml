# The built-in suite. docs/suite.md describes the keys, and docs/runs.md the choice of limits.
schema: 1
groundtruth: groundtruth
default: [single, dp, sharding, mp]
jobs: auto
defaults: {logs: log_dir, cwd: null, timeout: 600, stall_timeout: 120, private_network: true}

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
  known-defects:
    about: Paddle's own defects, uncorrected
    runs:
      - acc_defect_pipeline_tied_norm
      - acc_defect_static_mp_norm
      - acc_defect_tensor_parallel_norm
      - acc_defect_stage3_weight_decay
      - acc_defect_recompute_full
  gpt2:
    about: The hybrid evaluation on pretrained GPT-2, which it downloads
    runs: [acc_gpt2_single, acc_gpt2_tp_pp_sp]
    opt_in: true
  full-size:
    about: The model of the 2021 suite, on two GPUs
    runs: [acc_full_single, acc_full_dp, acc_full_sharding, acc_full_mp]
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

runs:
  acc_single_dygraph:
    script: acc_single_dygraph.sh
    recipe: gpt
    limits:
      loss: {atol: 1e-6}
    facts: &single_dygraph
      program_ops: &dygraph {equals: 0}
      data_shard: &all_data {equals: 0/1}
      parameters: &whole {of: model_parameters, min: 1, max: 1}
      optimizer_moments: *whole

  acc_single_static:
    script: acc_single_static.sh
    recipe: gpt
    limits:
      loss: {atol: 1e-6}
    facts: &single_static {<<: *single_dygraph, program_ops: &static {min: 1}}

  acc_dp_dygraph: &dp_dygraph_run
    script: acc_dp_dygraph.sh
    recipe: gpt
    ranks: 2
    combine: mean
    facts: &dp_dygraph {<<: *single_dygraph, data_shard: &own_half {by_rank: [0/2, 1/2]}}

  # In the static parallel runs Paddle itself takes the token-weighted mean, and every rank logs it.
  acc_dp_static: &dp_static_run
    script: acc_dp_static.sh
    recipe: gpt
    ranks: 2
    shards: [0, 1]
    rank_limit: {atol: 1e-7}
    facts: &dp_static {<<: *single_static, data_shard: *own_half}

  acc_sharding_static: &sharding_static_run
    <<: *dp_static_run
    script: acc_sharding_static.sh
    facts: {<<: *dp_static, optimizer_moments: &about_half {of: model_parameters, min: 0.45, max: 0.6}}

  acc_mp_static: &mp_static_run
    script: acc_mp_static.sh
    recipe: gpt
    ranks: 2
    rank_limit: {atol: 1e-7}
    limits:
      loss: {atol: 2e-6}
    # Norms, position embeddings and some biases stay whole on both ranks.
    facts: &mp_static {<<: *single_static, parameters: *about_half, optimizer_moments: *about_half}

  acc_mp_dygraph: &mp_run
    script: acc_mp_dygraph.sh
    recipe: gpt
    ranks: 2
    rank_limit: {atol: 1e-7}
    facts: &mp_dygraph {<<: *mp_static, program_ops: *dygraph, decoder_layers: {equals: 2}, activation_share: {equals: 1}}

  acc_mp_sp_dygraph:
    <<: *mp_run
    script: acc_mp_sp_dygraph.sh
    facts: {<<: *mp_dygraph, activation_share: &half_sequence {equals: "0.5"}}

  # Stages 1 and 2 deal out whole tensors, and the embedding alone is 38% of the model.
  acc_sharding1_dygraph:
    <<: *dp_dygraph_run
    script: acc_sharding1_dygraph.sh
    facts: &stage1
      <<: *dp_dygraph
      optimizer_moments: &a_share {of: model_parameters, min: 0.35, max: 0.65}
      gradients: *whole

  acc_sharding2_dygraph:
    <<: *dp_dygraph_run
    script: acc_sharding2_dygraph.sh
    facts: &stage2 {<<: *stage1, gradients: {of: model_parameters, max: 0.65}}

  acc_sharding3_dygraph: &stage3_run
    <<: *dp_dygraph_run
    script: acc_sharding3_dygraph.sh
    facts: {<<: *stage2, parameters: *about_half}

  # Both stages hold the tied embedding.
  acc_pp_dygraph: &pp_run
    <<: *mp_run
    script: acc_pp_dygraph.sh
    facts: &pp
      program_ops: *dygraph
      data_shard: *all_data
      decoder_layers: {equals: 1}
      attention_passes: {equals: 2}
      parameters: &a_stage {of: model_parameters, min: 0.45, max: 0.75}
      optimizer_moments: *a_stage

  acc_hybrid_tp_pp_sp:
    <<: *mp_run
    script: acc_hybrid_tp_pp_sp.sh
    ranks: 4
    facts:
      <<: *pp
      activation_share: *half_sequence
      parameters: &half_a_stage {of: model_parameters, min: 0.2, max: 0.4}
      optimizer_moments: *half_a_stage

  acc_hybrid_dp_mp:
    <<: *mp_run
    script: acc_hybrid_dp_mp.sh
    ranks: 4
    combine: mean
    shards: [0, 0, 1, 1]
    facts: {<<: *mp_dygraph, data_shard: {by_rank: [0/2, 0/2, 1/2, 1/2]}}

  acc_eval_single:
    script: acc_eval_single.sh
    recipe: eval

  acc_eval_tp_pp_sp: &eval_parallel_run
    script: acc_eval_tp_pp_sp.sh
    recipe: eval
    ranks: 4
    facts: {parameters: *half_a_stage, activation_share: *half_sequence}

  acc_fleet_dp_static:
    <<: *dp_dygraph_run
    script: acc_fleet_dp_static.sh
    facts: {<<: *dp_static, meta_optimizers: {equals: RawProgramOptimizer}}

  acc_fleet_sharding_static:
    <<: *dp_dygraph_run
    script: acc_fleet_sharding_static.sh
    facts:
      <<: *dp_static
      parameters: *a_share
      optimizer_moments: *a_share
      meta_optimizers: &sharding_optimizer {equals: ShardingOptimizer}

  acc_fleet_mp_static: &fleet_mp_run
    <<: *mp_run
    script: acc_fleet_mp_static.sh
    facts: {<<: *mp_static, meta_optimizers: *sharding_optimizer}

  acc_auto_dp_dygraph:
    <<: *dp_static_run
    script: acc_auto_dp_dygraph.sh
    facts: {<<: *dp_dygraph, split_parameters: {equals: 0}}

  acc_auto_mp_dygraph:
    <<: *mp_run
    script: acc_auto_mp_dygraph.sh
    facts: {<<: *mp_static, program_ops: *dygraph, split_parameters: &some {min: 1}}

  acc_embedding_data:
    script: acc_embedding_data.sh
    recipe: embedding
    ranks: 2
    facts:
      local_output: {by_rank: [9x23x16, 8x23x16]}
      output_error: &as_serial {max: 1e-12, otherwise: regression}
      gradient_error: *as_serial

  acc_embedding_columns:
    script: acc_embedding_columns.sh
    recipe: embedding
    ranks: 2
    facts: {local_output: {equals: 17x23x8}, output_error: *as_serial, gradient_error: *as_serial}

  acc_tuner_plan:
    script: acc_tuner_plan.sh
    recipe: tuner

  acc_tuner_train:
    <<: *mp_run
    script: acc_tuner_train.sh
    facts: {<<: *mp_static, split_parameters: *some, placed_by: {equals: plan}}

  acc_vha_single:
    script: acc_vha_single.sh
    recipe: vha
    facts: &vha
      <<: *single_dygraph
      vha_premix_weight_moved: &moved {min: 1e-4, otherwise: regression}
      vha_postmix_U_moved: *moved
      vha_postmix_V_moved: *moved

  acc_vha_dp:
    <<: *dp_dygraph_run
    script: acc_vha_dp.sh
    recipe: vha
    facts: {<<: *vha, data_shard: *own_half}

  acc_accumulate_whole:
    script: acc_accumulate_whole.sh
    recipe: accumulate
    facts: {<<: *single_dygraph, micro_batches: {equals: 1}}

  acc_accumulate_micro:
    script: acc_accumulate_micro.sh
    recipe: accumulate
    facts: {<<: *single_dygraph, micro_batches: {equals: 4}}

  acc_accumulate_dp:
    <<: *dp_dygraph_run
    script: acc_accumulate_dp.sh
    recipe: accumulate
    facts: {<<: *dp_dygraph, micro_batches: {equals: 2}}

  acc_recompute_core_attn: &recompute_run
    script: acc_recompute_core_attn.sh
    recipe: gpt
    facts: {<<: *single_dygraph, micro_batches: {equals: 1}, attention_passes: {min: 2}}

  acc_recompute_full_attn:
    <<: *recompute_run
    script: acc_recompute_full_attn.sh

  acc_resume_dygraph: &resume_run
    script: acc_resume_dygraph.sh
    recipe: gpt
    segments: stitch
    facts: &resumed
      <<: *single_dygraph
      resumed_after_step: {equals: 7}
      resumed_from: {equals: dygraph}
      resumed_program_ops: *dygraph

  acc_resume_static:
    <<: *resume_run
    script: acc_resume_static.sh
    facts: {<<: *resumed, program_ops: *static, resumed_from: {equals: static}, resumed_program_ops: *static}

  acc_resume_dygraph_to_static:
    <<: *resume_run
    script: acc_resume_dygraph_to_static.sh
    facts: {<<: *resumed, resumed_program_ops: *static}

  # docs/built-in/defects.md explains these five.
  acc_defect_pipeline_tied_norm:
    <<: *pp_run
    script: acc_defect_pipeline_tied_norm.sh
    known_defect:
      reason: the pipeline counts a tied weight twice in the global norm
      findings: [out_of_tolerance]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 1.74e-3

  acc_defect_static_mp_norm:
    <<: *fleet_mp_run
    script: acc_defect_static_mp_norm.sh
    known_defect:
      reason: the static sharding optimizer leaves mp rank 1 out of the global norm
      findings: [out_of_tolerance]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 5.55e-3

  acc_defect_tensor_parallel_norm:
    <<: *mp_run
    script: acc_defect_tensor_parallel_norm.sh
    facts: {<<: *mp_static, meta_optimizers: {equals: TensorParallelOptimizer}}
    known_defect:
      reason: the static tensor-parallel optimizer never reduces the global norm
      findings: [out_of_tolerance, ranks_disagree]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 9.18e-3

  acc_defect_stage3_weight_decay:
    <<: *stage3_run
    script: acc_defect_stage3_weight_decay.sh
    known_defect:
      reason: sharding stage 3 loses the weight decay of sliced parameters
      findings: [out_of_tolerance]
      metric: loss
      first_bad_step: 3
      max_abs_diff: 5.8e-4

  acc_defect_recompute_full:
    <<: *recompute_run
    script: acc_defect_recompute_full.sh
    known_defect:
      reason: PaddleNLP's recompute granularity "full" recomputes nothing
      findings: [mode_not_proven]
      metric: attention_passes

  # This one downloads the weights, and the next reads them from the cache.
  acc_gpt2_single:
    script: acc_gpt2_single.sh
    recipe: gpt2
    private_network: false
    alone: true
    timeout: 3600
    stall_timeout: 1800

  acc_gpt2_tp_pp_sp:
    <<: *eval_parallel_run
    script: acc_gpt2_tp_pp_sp.sh
    recipe: gpt2
    alone: true
    timeout: 3600
    stall_timeout: 1800

  acc_full_single: {script: acc_full_single.sh, recipe: full, device: gpu, facts: *single_dygraph}
  acc_full_dp: {<<: *dp_dygraph_run, script: acc_full_dp.sh, recipe: full, device: gpu}
  acc_full_sharding: {<<: *sharding_static_run, script: acc_full_sharding.sh, recipe: full, device: gpu}
  acc_full_mp: {<<: *mp_static_run, script: acc_full_mp.sh, recipe: full, device: gpu}
