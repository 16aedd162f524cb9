# Every run here is in float32, so a small error shows in each of them. fleet-amp.yaml has the runs in 16 bits.
about: Every pair of fleet's options, on a tiny model with irregular shapes
script: run.sh
args: [pretrain, $irregular, --report_held_out]
steps: 6
fingerprints: false
reference_takes: [precision, weights]
recorded_facts: [data_digest, weights_digest, model_parameters]
replicas: [weights_crc]
rank_limit: {atol: 1e-7}
proves: [dygraph]
limits: &float32
  loss: {atol: 5e-6}
  held_out_loss: {atol: 5e-6}
  lr: {rtol: 1e-5}
  grad_norm: {rtol: 1e-4}
  param_norm: {rtol: 2e-6}
  tokens: {atol: 0}

options:
  layout:
    single: {proves: [all_data]}
    dp: {args: [--dp_degree, 2], ranks: 2, proves: [half_data], facts: {model_class: {equals: DataParallel}}}

    tp: {args: [--mp_degree, 2], ranks: 2, proves: [all_data, split_model]}
    tp_synced:
      args: [
        --mp_degree, 2, --tensor_parallel_output, --fleet_options,
        "mp_configs.mp_async_allreduce,mp_configs.sync_grad,mp_configs.sync_moment,mp_configs.sync_mode=average",
      ]
      ranks: 2
      proves: [split_model]
      facts: {switches: {equals: mp_async_allreduce}}
    tp_sp: {args: [--mp_degree, 2, --sequence_parallel], ranks: 2, proves: [split_model, half_sequence]}
    tp_sp_overlap:
      args: [--mp_degree, 2, --sequence_parallel, --fleet_options, mp_configs.sp_async_reduce_scatter]
      ranks: 2
      proves: [split_model, half_sequence]
      facts: {switches: {equals: sp_async_reduce_scatter}}
    dp_tp: {args: [--dp_degree, 2, --mp_degree, 2], ranks: 4, proves: [two_replicas, split_model]}

    sharding1:
      args: [--sharding_degree, 3, --use_sharding]
      ranks: 3
      proves: [third_of_data, sharding_v1]
    sharding1_fused:
      args: [--sharding_degree, 2, --use_sharding, --fleet_options, sharding_configs.tensor_fusion]
      ranks: 2
      proves: [half_data, sharding_v1]
      facts: {switches: {equals: tensor_fusion}}
    sharding1_overlap:
      args: [
        --sharding_degree, 2, --use_sharding,
        --fleet_options, "sharding_configs.tensor_fusion,sharding_configs.comm_overlap",
      ]
      ranks: 2
      proves: [half_data, sharding_v1]
      facts: {switches: {equals: tensor_fusion+comm_overlap}}
    dp_sharding1:
      args: [--dp_degree, 2, --sharding_degree, 2, --use_sharding, --overlap_parameters]
      ranks: 4
      proves: [quarter_of_data, sharding_v1, overlapped_parameters]

    v2: {args: [--sharding_degree, 3, --use_sharding, --split_param], ranks: 3, proves: [third_of_data, sharding_v2]}
    v2_overlap:
      args: [
        --sharding_degree, 2, --use_sharding, --split_param, --overlap_parameters,
        --fleet_options, sharding_configs.comm_overlap,
      ]
      ranks: 2
      proves: [half_data, sharding_v2, overlapped_parameters]
      facts: {switches: {equals: comm_overlap}}
    tp_v2_released:
      args: [
        --mp_degree, 2, --sharding_degree, 2, --use_sharding, --split_param,
        --fleet_options, "sharding_configs.release_gradients,split_norm_comm",
      ]
      ranks: 4
      proves: [two_replicas, split_model, sharding_v2]

    stage2: {args: [--sharding_degree, 2, --use_sharding, --sharding_stage, 2], ranks: 2, proves: [half_data, stage2]}
    # The buffer has no room for most gradients, so they are reduced one by one.
    dp_stage2:
      args: [--dp_degree, 2, --sharding_degree, 2, --use_sharding, --sharding_stage, 2, --buffer_max_size, 2500]
      ranks: 4
      proves: [quarter_of_data, stage2]
    tp_stage2:
      args: [--mp_degree, 2, --sharding_degree, 2, --use_sharding, --sharding_stage, 2, --overlap_parameters]
      ranks: 4
      proves: [two_replicas, split_model, stage2, overlapped_parameters]
    stage3: {args: [--sharding_degree, 3, --use_sharding, --sharding_stage, 3], ranks: 3, proves: [third_of_data, stage3]}
    dp_stage3:
      args: [--dp_degree, 2, --sharding_degree, 2, --use_sharding, --sharding_stage, 3, --sync_comm, --exclude_layer, Mixer]
      ranks: 4
      proves: [quarter_of_data, stage3]

    pp: {args: [--pp_degree, 2], ranks: 2, proves: [all_data], facts: {stage_layers: {by_rank: [0+1, 2+3]}}}
    pp_uneven:
      args: [
        --pp_degree, 3, --varying_length, --pipeline_dicts,
        --fleet_options, "pp_configs.delay_scale_loss,pp_configs.clear_every_step_cache",
      ]
      ranks: 3
      facts:
        stage_layers: {by_rank: [0, 1+2, 3]}
        switches: {equals: delay_scale_loss+clear_every_step_cache}
    tp_pp:
      args: [
        --mp_degree, 2, --pp_degree, 2,
        --fleet_options, "pp_configs.use_batch_p2p_comm,pp_configs.sync_param,pp_configs.sync_moment",
      ]
      ranks: 4
      facts:
        stage_layers: {by_rank: [0+1, 0+1, 2+3, 2+3]}
        switches: {equals: use_batch_p2p_comm}
    dp_pp_overlap:
      args: [--dp_degree, 2, --pp_degree, 2, --fleet_options, "pp_configs.dp_comm_overlap,pp_configs.release_gradients"]
      ranks: 4
      proves: [two_replicas]
      facts: {switches: {equals: dp_comm_overlap+release_gradients}}
    pp_v2:
      args: [--pp_degree, 2, --sharding_degree, 2, --use_sharding, --split_param]
      ranks: 4
      proves: [sharding_v2]
      facts: {stage_layers: {by_rank: [0+1, 0+1, 2+3, 2+3]}}
    pp_sharding1_overlap:
      args: [--pp_degree, 2, --sharding_degree, 2, --use_sharding, --fleet_options, pp_configs.sharding_comm_overlap]
      ranks: 4
      proves: [sharding_v1]
      facts: {switches: {equals: sharding_comm_overlap}}
    # Paddle chooses the interleaved schedule by the number of micro-batches.
    interleaved:
      args: [--pp_degree, 3, --virtual_pp_degree, 2, --micro_batch_size, 4]
      ranks: 3
      facts: {model_class: {equals: PipelineParallelWithInterleave}, stage_layers: {by_rank: [2, 0+3, 1]}}
    interleaved_fthenb:
      args: [--pp_degree, 3, --virtual_pp_degree, 2, --micro_batch_size, 8]
      ranks: 3
      facts: {model_class: {equals: PipelineParallelWithInterleaveFthenB}}
    dual_pipe:
      args: [--pp_degree, 2, --micro_batch_size, 4, --fleet_options, pp_configs.use_dualpipev]
      ranks: 2
      facts: {model_class: {equals: DualPipeVParallel}, stage_layers: {by_rank: [0+3, 1+2]}}
    fully_shard:
      args: [--sharding_degree, 2, --use_sharding, --sharding_stage, 3, --fully_shard]
      ranks: 2
      proves: [half_data]
      facts: {model_class: {equals: FullyShard}, sliced_parameters: {min: 9}}

  # Steps 3 and 4 overflow, so a checkpoint after step 3 must keep the count. The scale halves, and later doubles.
  precision:
    float32: {}
    scaled:
      args: [--use_amp, --amp_level, O0, --overflow_steps, "3,4", --decr_every_n_nan_or_inf, 2, --incr_every_n_steps, 2]
      limits: {<<: *float32, loss_scale: {atol: 0}, skipped: {atol: 0}}

  # accuracy/workloads/models/irregular.py says what these mean.
  weights:
    shared: {args: [--model_options, '{"shared": true}']}
    frozen: {args: [--model_options, '{"shared": true, "frozen": true}']}
    unused: {args: [--model_options, '{"shared": true, "unused": true}']}

  recompute:
    none: {facts: {block_passes: {equals: 1}}}
    reentrant: {args: [--use_recompute], proves: [replayed]}
    hooks: {args: [--use_recompute, --recompute_function, hooks], proves: [replayed]}
    hybrid: {args: [--use_recompute, --recompute_function, hybrid], proves: [replayed]}

  # The second launch saves what it has loaded, and loads that, before it trains on.
  checkpoint:
    none: {}
    own:
      args: [
        --output_dir, $scratch, --launch1, --pause_after 3, --launch2, --resume_from $scratch/model_3,
        --checkpoint_format, own, --save_again,
      ]
      segments: stitch
      facts: {resumed_from: {equals: "dygraph, saved again"}}
    sharded:
      args: [
        --output_dir, $scratch, --launch1, --pause_after 3, --launch2, --resume_from $scratch/model_3,
        --checkpoint_format, sharded, --save_again,
      ]
      segments: stitch
      facts: {resumed_from: {equals: "shards, saved again"}}

  optimizer:
    plain: {}
    main_grad: {args: [--main_grad]}
    groups: {args: [--parameter_groups]}

  accumulate:
    none: {facts: {micro_batches: {equals: 1}}}
    twice: {args: [--accumulate_steps, 2], facts: {micro_batches: {min: 2}}}

never:
  # `recompute_hybrid` splits what it keeps among the tp ranks, and a pipeline calls it itself. It is run with the
  # plain forms of those two layouts only.
  - layout: [
      single, dp, tp_synced, tp_sp_overlap, dp_tp, sharding1, sharding1_fused, sharding1_overlap, dp_sharding1, v2,
      v2_overlap, tp_v2_released, stage2, dp_stage2, tp_stage2, stage3, dp_stage3, pp_uneven, dp_pp_overlap, pp_v2,
      pp_sharding1_overlap, interleaved_fthenb, dual_pipe, fully_shard,
    ]
    recompute: hybrid
  # This needs fleet's optimizer.
  - {layout: [single, dp], optimizer: main_grad}
  # Paddle refuses these.
  - layout: [
      sharding1, sharding1_fused, sharding1_overlap, dp_sharding1, v2, v2_overlap, tp_v2_released, pp_v2,
      pp_sharding1_overlap,
    ]
    optimizer: groups
  - {layout: [interleaved, interleaved_fthenb, dual_pipe], accumulate: none}
  - {layout: pp_sharding1_overlap, optimizer: plain}
  # `fully_shard` needs `main_grad`, and has neither a loss scaler nor a way to save.
  - {layout: fully_shard, optimizer: [plain, groups]}
  - {layout: fully_shard, precision: scaled}
  - {layout: fully_shard, checkpoint: [own, sharded]}
  # These wait for every gradient, or must find the same ones on all ranks.
  - layout: [
      dp_tp, sharding1_overlap, v2_overlap, stage2, dp_stage2, tp_stage2, dp_pp_overlap, pp_sharding1_overlap,
    ]
    weights: unused
  - {layout: dp, weights: unused, recompute: reentrant}
  # A frozen parameter is still whole after the step that makes Adam's state, and stage 3 cannot load into that.
  - {layout: [stage3, dp_stage3], weights: frozen, checkpoint: sharded}
  # A group overwrites the rate of each of its parameters.
  - {optimizer: groups, weights: frozen}
  # Sharding v2 needs `main_grad`: see acc_defect_sharding_v2_gradients.
  - {layout: [v2, v2_overlap, tp_v2_released, pp_v2], optimizer: plain}
  # These have the defects below too. One run is enough to show each.
  - {layout: tp_sp_overlap, weights: frozen}
  - {layout: sharding1_overlap, checkpoint: [own, sharded]}
  - {layout: sharding1_overlap, weights: frozen}
  - {layout: [dp_stage2, tp_stage2, dp_stage3], optimizer: groups}

overrides:
  - where: {layout: [stage3, dp_stage3, fully_shard]}
    args: [--corrections, stage3_weight_decay]
  - where: {layout: [pp, pp_uneven, tp_pp, dp_pp_overlap, pp_v2, pp_sharding1_overlap, interleaved, interleaved_fthenb]}
    args: [--corrections, pipeline_tied_norm]
  - where: {layout: [v2, pp_v2], precision: scaled}
    args: [--corrections, sharding_v2_padding]

  # docs/built-in/defects.md explains these.
  - where: {layout: tp_synced, weights: frozen}
    known_defect:
      reason: the overlapped linear layer of tensor parallel crashes on a frozen weight
      findings: [crash]
      error: backward function should return None at 1 position
      sizes: {}
  - where: {layout: sharding1_fused, checkpoint: sharded}
    known_defect:
      reason: sharding stage 1 with fused tensors cannot save a sharded state
      findings: [crash]
      error: "KeyError: 'generated_tensor_"
      sizes: {}
  - where: {layout: v2_overlap, precision: scaled}
    known_defect:
      reason: fleet's loss scaler crashes on sharding v2 with overlap
      findings: [crash]
      error: AssertionError
      sizes: {}
  - where: {layout: v2_overlap, weights: frozen}
    known_defect:
      reason: sharding v2's overlapped all-gather crashes on a frozen weight
      findings: [crash]
      error: "KeyError: 'mixer_0.w_0'"
      sizes: {}
  - where: {layout: sharding1_fused, checkpoint: own}
    known_defect:
      reason: sharding stage 1 with fused tensors drops Adam's moments when it loads them
      findings: [out_of_tolerance]
      metric: param_norm
      first_bad_step: 4
      max_abs_diff: 0.0193
      sizes: {held_out_loss: 0.0265, grad_norm: 0.219, param_norm: 0.00709}
  - where: {layout: sharding1_fused, weights: frozen}
    known_defect:
      reason: sharding stage 1 with fused tensors loses the weight decay if one parameter has a rate of its own
      findings: [out_of_tolerance]
      metric: param_norm
      first_bad_step: 1
      max_abs_diff: 0.000633
      sizes: {held_out_loss: 0.0016, grad_norm: 0.00676, param_norm: 0.0128}
  - where: {layout: dp, weights: unused, accumulate: twice}
    known_defect:
      reason: DataParallel does not reduce a gradient that only a micro-batch under `no_sync` has
      findings: [out_of_tolerance, ranks_disagree]
      metric: weights_crc
      first_bad_step: 1
      max_abs_diff: 0.000676
      sizes: {held_out_loss: 0.000187, grad_norm: 0.0015, param_norm: 0.000224}
  - where: {layout: stage2, optimizer: groups}
    known_defect:
      reason: sharding stage 2 adds an L2 penalty to AdamW's groups of parameters
      findings: [out_of_tolerance]
      metric: param_norm
      first_bad_step: 1
      max_abs_diff: 0.199
      sizes: {held_out_loss: 0.156, grad_norm: 0.416, param_norm: 0.707}
  - where: {layout: dp_stage2, optimizer: main_grad}
    known_defect:
      reason: sharding stage 2 with `main_grad` does not reduce over dp what its buffer has no room for
      findings: [out_of_tolerance, ranks_disagree]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 0.0891
      sizes: {held_out_loss: 0.0347, grad_norm: 0.56, param_norm: 0.00647}
  - where: {layout: stage3, optimizer: groups}
    known_defect:
      reason: sharding stage 3 updates the slices in groups of parameters only once
      findings: [out_of_tolerance]
      metric: grad_norm
      first_bad_step: 2
      max_abs_diff: 0.647
      sizes: {held_out_loss: 0.332, grad_norm: 2.14, param_norm: 0.012}
  - where: {layout: fully_shard, accumulate: twice}
    known_defect:
      reason: "`fully_shard` keeps only the last micro-batch's gradients of small parameters"
      findings: [out_of_tolerance]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 0.025
      sizes: {held_out_loss: 0.036, grad_norm: 0.404, param_norm: 0.0055}
  - where: {layout: fully_shard, recompute: reentrant}
    known_defect:
      reason: under reentrant recompute, `fully_shard` reduces the gradients of small parameters too early
      findings: [out_of_tolerance, ranks_disagree]
      metric: weights_crc
      first_bad_step: 1
      max_abs_diff: 0.00914
      sizes: {held_out_loss: 0.0137, grad_norm: 0.166, param_norm: 0.00329}

runs:
  # Paddle allows this only with one micro-batch.
  acc_v2_free_gradients:
    options: {layout: tp_v2_released, optimizer: main_grad}
    args: [--fleet_options, "sharding_configs.release_gradients,sharding_configs.free_grads_in_comm"]
    facts: {switches: {equals: free_grads_in_comm}}
  acc_stage3_frozen_resume: {options: {layout: stage3, weights: frozen, checkpoint: own}}
  # Eight micro-batches do not divide among three stages.
  acc_interleaved_uneven:
    options: {layout: interleaved, accumulate: twice}
    args: [--micro_batch_size, 3, --fleet_options, pp_configs.best_unbalanced_scheduler]
    facts: {switches: {equals: best_unbalanced_scheduler}}
  acc_interleaved_overlap_evaluated:
    options: {layout: interleaved, accumulate: twice}
    args: [--fleet_options, pp_configs.overlap_p2p_comm]
    facts: {switches: {equals: overlap_p2p_comm}}
  acc_interleaved_dp_overlap:
    options: {layout: interleaved_fthenb, accumulate: twice, optimizer: main_grad}
    args: [--dp_degree, 2, --micro_batch_size, 4, --fleet_options, pp_configs.dp_comm_overlap]
    ranks: 6
    facts: {switches: {equals: dp_comm_overlap}}

  acc_defect_no_sync_unused: {options: {layout: dp, weights: unused, accumulate: twice}}
  acc_defect_fully_shard_accumulation: {options: {layout: fully_shard, optimizer: main_grad, accumulate: twice}}
  acc_defect_fully_shard_recompute: {options: {layout: fully_shard, recompute: reentrant, optimizer: main_grad}}
  acc_defect_overlap_frozen: {options: {layout: tp_synced, weights: frozen}}
  acc_defect_fused_sharded_state: {options: {layout: sharding1_fused, checkpoint: sharded}}
  acc_defect_v2_overlap_scaler: {options: {layout: v2_overlap, precision: scaled, optimizer: main_grad}}
  acc_defect_v2_overlap_frozen: {options: {layout: v2_overlap, weights: frozen, optimizer: main_grad}}
  acc_defect_fused_moments: {options: {layout: sharding1_fused, checkpoint: own}}
  acc_defect_fused_weight_decay: {options: {layout: sharding1_fused, weights: frozen}}
  acc_defect_stage2_groups: {options: {layout: stage2, optimizer: groups}}
  acc_defect_stage2_main_grad: {options: {layout: dp_stage2, optimizer: main_grad}}
  acc_defect_stage3_groups: {options: {layout: stage3, optimizer: groups}}
  acc_defect_overlap_weight_decay:
    options: {layout: sharding1_overlap}
    args: [--fleet_options, sharding_configs.comm_overlap]
    facts: {switches: {equals: comm_overlap}}
    known_defect:
      reason: sharding stage 1 with overlap and without fused tensors loses the weight decay
      findings: [out_of_tolerance]
      metric: param_norm
      first_bad_step: 1
      max_abs_diff: 0.00159
      sizes: {held_out_loss: 0.00192, grad_norm: 0.01, param_norm: 0.0159}
  acc_defect_sharding_v2_padding:
    options: {layout: v2, precision: scaled, optimizer: main_grad}
    args: [--uncorrected, sharding_v2_padding]
    known_defect:
      reason: after an overflow, sharding v2 keeps NaN in the padding of its buffer
      findings: [non_finite, out_of_tolerance]
      metric: grad_norm
      first_bad_step: 3
      sizes: {loss_scale: 3.28e+04, skipped: 1}
  acc_defect_main_grad_groups:
    options: {layout: tp, optimizer: groups}
    args: [--main_grad]
    known_defect:
      reason: with `main_grad`, AdamW ignores the settings of its groups of parameters
      findings: [out_of_tolerance]
      metric: param_norm
      first_bad_step: 1
      max_abs_diff: 0.0195
      sizes: {held_out_loss: 0.0168, grad_norm: 0.167, param_norm: 0.0119}
