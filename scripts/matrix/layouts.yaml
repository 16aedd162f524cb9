about: PaddleNLP's models in the layouts that need a run each, such as static graphs and three or four ranks
script: run.sh
# A layout's bug shows in its first steps. Seven reach the second epoch, and the single card trains the rest.
args: [pretrain, --last_step, 7]
last_step: 7
rank_limit: {atol: 1e-7}

options:
  layout:
    # The GPT in a static graph, and on distributed tensors.
    auto_dp:
      recipe: gpt
      args: [$recipe, --parallel_api, auto, --dp_degree, 2]
      ranks: 2
      shards: [0, 1]
      proves: [dygraph, half_data, whole_model]
      facts: {split_parameters: {equals: 0}}
    auto_tp:
      recipe: gpt
      args: [$recipe, --parallel_api, auto, --mp_degree, 2]
      ranks: 2
      proves: [dygraph, all_data, half_model]
      facts: {split_parameters: {min: 1}}
    tuned:
      recipe: gpt
      args: [$recipe, --graph, static, --mp_degree, 2, --tune]
      ranks: 2
      proves: [static, all_data, half_model]
      facts:
        split_parameters: {min: 1}
        placed_by: {equals: plan}
    static_resumed:
      recipe: gpt
      args: [
        $recipe, --output_dir, $scratch, --launch1, --graph static --pause_after 7, --launch2,
        --graph static --resume_from $scratch/model_7,
      ]
      segments: stitch
      proves: [static, all_data, whole_model, resumed]
      facts:
        resumed_from: {equals: static}
        resumed_program_ops: {min: 1}
    resumed_as_static:
      recipe: gpt
      args: [
        $recipe, --output_dir, $scratch, --launch1, --graph dygraph --pause_after 7, --launch2,
        --graph static --resume_from $scratch/model_7,
      ]
      segments: stitch
      proves: [dygraph, all_data, whole_model, resumed]
      facts: {resumed_program_ops: {min: 1}}
    static_dp:
      rank_limit: {atol: 0}
      recipe: gpt
      args: [$recipe, --graph, static, --parallel_api, fleet, --dp_degree, 2]
      env: {FLAGS_enable_pir_api: 0}
      ranks: 2
      combine: mean
      proves: [static, half_data, whole_model]
      facts: {meta_optimizers: {equals: RawProgramOptimizer}}
    static_sharding:
      rank_limit: {atol: 0}
      recipe: gpt
      args: [$recipe, --graph, static, --parallel_api, fleet, --sharding_degree, 2, --use_sharding]
      env: {FLAGS_enable_pir_api: 0}
      ranks: 2
      combine: mean
      proves: [static, half_data, dealt_moments]
      facts:
        parameters: {of: model_parameters, min: 0.35, max: 0.65}
        meta_optimizers: {equals: ShardingOptimizer}
    static_tp:
      recipe: gpt
      args: [$recipe, --graph, static, --parallel_api, fleet, --mp_degree, 2, --corrections, static_mp_norm]
      env: {FLAGS_enable_pir_api: 0}
      ranks: 2
      proves: [static, all_data, half_model, every_token]
      facts: {meta_optimizers: {equals: ShardingOptimizer}}
    static_tp_optimizer:
      recipe: gpt
      args: [$recipe, --graph, static, --parallel_api, fleet, --mp_degree, 2, --mp_optimizer, tensor_parallel]
      env: {FLAGS_enable_pir_api: 0}
      ranks: 2
      proves: [static, all_data, half_model]
      facts: {meta_optimizers: {equals: TensorParallelOptimizer}}
      known_defect:
        reason: the static tensor-parallel optimizer never reduces the global norm
        findings: [out_of_tolerance]
        metric: grad_norm
        first_bad_step: 1
        max_abs_diff: 0.00152
        sizes: {grad_norm: 0.279}

    # The GPT under tensor parallel. With four ranks, an offset is more than one slice's length.
    tp4:
      recipe: gpt
      args: [$recipe, --mp_degree, 4]
      ranks: 4
      proves: [dygraph, all_data, quarter_model, every_token]
      facts: {logit_share: {equals: 1}}
    split_loss:
      recipe: gpt
      args: [$recipe, --mp_degree, 2, --tensor_parallel_output, --sequence_parallel, --micro_batch_size, 4]
      ranks: 2
      proves: [dygraph, all_data, half_model, half_sequence, every_token]
      facts: {logit_share: {equals: "0.5"}}
    tp_overlap:
      recipe: gpt
      args: [
        $recipe, --mp_degree, 2,
        --fleet_options, "mp_configs.mp_async_allreduce,mp_configs.mp_skip_c_identity,mp_configs.sync_grad,mp_configs.sync_moment",
      ]
      ranks: 2
      proves: [dygraph, all_data, half_model, every_token]
      facts: {switches: {equals: mp_async_allreduce+mp_skip_c_identity}}
    sp_overlap:
      recipe: gpt
      args: [
        $recipe, --mp_degree, 2, --sequence_parallel,
        --fleet_options, "mp_configs.sp_async_reduce_scatter,mp_configs.recompute_allgather",
      ]
      ranks: 2
      proves: [dygraph, all_data, half_model, half_sequence, every_token]
      facts: {switches: {equals: sp_async_reduce_scatter+recompute_allgather}}
    dp_tp:
      recipe: gpt
      args: [$recipe, --dp_degree, 2, --mp_degree, 2]
      ranks: 4
      combine: mean
      shards: [0, 0, 1, 1]
      proves: [dygraph, half_model, both_gpt_layers]
      facts: {data_shard: {by_rank: [0/2, 0/2, 1/2, 1/2]}}
    tp_pp_sp:
      recipe: gpt
      args: [
        $recipe, --mp_degree, 2, --pp_degree, 2, --sequence_parallel, --micro_batch_size, 4,
        --corrections, pipeline_tied_norm,
      ]
      ranks: 4
      proves: [dygraph, all_data, quarter_model, gpt_stage, half_sequence]

    # Llama in pipelines. With three stages, one is neither first nor last.
    pp3:
      recipe: llama
      args: [$llama, --pp_degree, 3, --micro_batch_size, 3, --use_recompute, --recompute_granularity, full]
      ranks: 3
      proves: [dygraph, all_data, third_of_model]
      facts:
        model_class: {equals: PipelineParallel}
        stage_layers: {by_rank: [0+1, 2+3, 4+5]}
        attention_passes: {equals: 8}
    tp_pp_split_loss:
      recipe: llama
      args: [
        $llama, --mp_degree, 2, --pp_degree, 2, --sequence_parallel, --micro_batch_size, 4, --tensor_parallel_output,
        --main_grad,
      ]
      ranks: 4
      proves: [dygraph, all_data, quarter_model, half_sequence]
      facts: {stage_layers: {by_rank: [0+1+2, 0+1+2, 3+4+5, 3+4+5]}}
    sharding_one_stage:
      recipe: qwen2
      args: [
        $qwen2, --sharding_degree, 2, --use_sharding, --one_stage, --micro_batch_size, 3,
        --fleet_options, pp_configs.delay_scale_loss,
      ]
      ranks: 2
      combine: mean
      proves: [dygraph, half_data, dealt_moments]
      facts: {model_class: {equals: NoPipelineParallel}}
    dp_one_stage:
      recipe: qwen2
      args: [$qwen2, --dp_degree, 2, --one_stage]
      ranks: 2
      combine: mean
      proves: [dygraph, half_data, whole_model]
      facts: {model_class: {equals: NoPipelineParallel}}
      known_defect:
        reason: a pipeline model with one stage never reduces its gradients under plain dp
        findings: [out_of_tolerance, ranks_disagree]
        metric: weights_crc
        first_bad_step: 1
        max_abs_diff: 0.428
        sizes: {grad_norm: 1.19, param_norm: 0.00812}
    dp_pp:
      recipe: llama
      args: [
        $llama, --dp_degree, 2, --pp_degree, 2, --micro_batch_size, 2,
        --fleet_options, "pp_configs.use_batch_p2p_comm,pp_configs.delay_scale_loss",
      ]
      ranks: 4
      combine: mean
      shards: [0, 0, 1, 1]
      proves: [dygraph, half_model]
      facts:
        data_shard: {by_rank: [0/2, 0/2, 1/2, 1/2]}
        stage_layers: {by_rank: [0+1+2, 3+4+5, 0+1+2, 3+4+5]}
        switches: {equals: use_batch_p2p_comm+delay_scale_loss}
    interleaved:
      recipe: llama
      args: [$llama, --pp_degree, 3, --virtual_pp_degree, 2, --micro_batch_size, 2]
      ranks: 3
      proves: [dygraph, all_data, third_of_model, two_chunks]
      facts: {model_class: {equals: PipelineParallelWithInterleave}}
    interleaved_overlap:
      recipe: llama
      args: [
        $llama, --pp_degree, 3, --virtual_pp_degree, 2, --micro_batch_size, 2,
        --fleet_options, "pp_configs.overlap_p2p_comm,pp_configs.enable_dynamic_shape",
      ]
      ranks: 3
      proves: [dygraph, all_data, third_of_model, two_chunks]
      facts:
        model_class: {equals: PipelineParallelWithInterleave}
        switches: {equals: overlap_p2p_comm}
    interleaved_fthenb:
      recipe: llama
      args: [$llama, --pp_degree, 3, --virtual_pp_degree, 2, --micro_batch_size, 4]
      ranks: 3
      proves: [dygraph, all_data, third_of_model, two_chunks]
      facts: {model_class: {equals: PipelineParallelWithInterleaveFthenB}}
    interleaved_balanced:
      recipe: llama
      args: [
        $llama, --pp_degree, 3, --virtual_pp_degree, 2, --micro_batch_size, 3,
        --fleet_options, pp_configs.best_unbalanced_scheduler,
      ]
      ranks: 3
      proves: [dygraph, all_data, third_of_model, two_chunks]
      facts: {model_class: {equals: VPPFhenBInBalancedMemory}}

    # Sharding. Three ranks cut a buffer in the middle of tensors, and must pad their slices.
    v2:
      recipe: llama
      args: [
        $llama, --sharding_degree, 3, --use_sharding, --split_param, --main_grad, --micro_batch_size, 2,
        --report_whole_batch,
      ]
      ranks: 3
      proves: [dygraph, third_of_data, third_of_moments]
      facts: {optimizer_class: {equals: DygraphShardingOptimizerV2}}
    v2_without_main_grad:
      rank_limit: {atol: 0}
      recipe: llama
      args: [$llama, --sharding_degree, 2, --use_sharding, --split_param]
      ranks: 2
      combine: mean
      proves: [dygraph, half_data, half_moments]
      facts: {optimizer_class: {equals: DygraphShardingOptimizerV2}}
      known_defect:
        reason: sharding v2 without main_grad has no gradients from step 2
        findings: [out_of_tolerance]
        metric: grad_norm
        first_bad_step: 2
        max_abs_diff: 0.394
        sizes: {grad_norm: 2.78, param_norm: 0.00527}
    stage3:
      recipe: qwen2
      args: [
        $qwen2, --sharding_degree, 3, --use_sharding, --sharding_stage, 3, --micro_batch_size, 2,
        --report_whole_batch, --corrections, stage3_weight_decay,
      ]
      ranks: 3
      proves: [dygraph, third_of_data, third_of_model]
      facts: {model_class: {equals: GroupShardedStage3}}
    tp_sharding1:
      recipe: qwen2
      args: [
        $qwen2, --mp_degree, 2, --sharding_degree, 2, --use_sharding, --micro_batch_size, 3, --sequence_parallel,
      ]
      ranks: 4
      combine: mean
      shards: [0, 0, 1, 1]
      proves: [dygraph, half_model, half_sequence]
      facts:
        data_shard: {by_rank: [0/2, 0/2, 1/2, 1/2]}
        optimizer_moments: {of: model_parameters, min: 0.2, max: 0.3}
    dp_sharding1_fused:
      recipe: qwen2
      args: [
        $qwen2, --dp_degree, 2, --sharding_degree, 2, --use_sharding, --report_whole_batch, --main_grad,
        --fleet_options, sharding_configs.tensor_fusion,
      ]
      ranks: 4
      proves: [dygraph, dealt_moments]
      facts:
        data_shard: {by_rank: [0/4, 1/4, 2/4, 3/4]}
        switches: {equals: tensor_fusion}
    pp_v2_overlap:
      recipe: qwen2
      args: [
        $qwen2, --pp_degree, 2, --sharding_degree, 2, --use_sharding, --split_param, --main_grad,
        --micro_batch_size, 2, --fleet_options, pp_configs.sharding_comm_overlap,
      ]
      ranks: 4
      combine: mean
      shards: [0, 1, 0, 1]
      proves: [dygraph, half_model]
      facts:
        data_shard: {by_rank: [0/2, 1/2, 0/2, 1/2]}
        optimizer_moments: {of: model_parameters, min: 0.2, max: 0.3}
        switches: {equals: sharding_comm_overlap}

    # Saved under one layout, and resumed under another.
    tp_to_v2:
      recipe: llama
      args: [
        $llama, --report_whole_batch, --output_dir, $scratch, --corrections, llama_head_shards, --launch1,
        --mp_degree 2 --pause_after 7, --launch2,
        --sharding_degree 2 --use_sharding --split_param --main_grad --resume_from $scratch/model_7,
      ]
      ranks: 2
      segments: stitch
      proves: [dygraph, all_data, half_model, resharded, resumed_with_sharding_v2]
    v2_to_tp:
      recipe: llama
      args: [
        $llama, --report_whole_batch, --output_dir, $scratch, --corrections, llama_head_shards, --launch1,
        --sharding_degree 2 --use_sharding --split_param --main_grad --pause_after 7, --launch2,
        --mp_degree 2 --resume_from $scratch/model_7,
      ]
      ranks: 2
      segments: stitch
      proves: [dygraph, half_data, half_moments, resharded]
      facts:
        optimizer_class: {equals: DygraphShardingOptimizerV2}
        resumed_parameters: {of: model_parameters, min: 0.45, max: 0.6}
    v1_to_v2:
      recipe: llama
      args: [
        $llama, --report_whole_batch, --output_dir, $scratch, --launch1,
        --sharding_degree 2 --use_sharding --pause_after 7, --launch2,
        --sharding_degree 2 --use_sharding --split_param --main_grad --resume_from $scratch/model_7,
      ]
      ranks: 2
      segments: stitch
      proves: [dygraph, half_data, dealt_moments, resharded, resumed_with_sharding_v2]
      facts: {optimizer_class: {equals: DygraphShardingOptimizer}}
    tp_to_tp:
      recipe: llama
      args: [
        $llama, --report_whole_batch, --output_dir, $scratch, --launch1, --mp_degree 2 --pause_after 7, --launch2,
        --mp_degree 2 --resume_from $scratch/model_7,
      ]
      ranks: 2
      segments: stitch
      proves: [dygraph, all_data, half_model, resharded]
      known_defect:
        reason: a sharded checkpoint keeps only one tp rank's part of Llama's output layer
        findings: [out_of_tolerance]
        metric: loss
        first_bad_step: 8
        max_abs_diff: 0.226
        sizes: {grad_norm: 0.112}

overrides:
  - where: {layout: [static_resumed, resumed_as_static, tp_to_v2, v2_to_tp, v1_to_v2, tp_to_tp]}
    args: [--last_step, 9]
    last_step: 9

runs:
  acc_auto_dp_dygraph: {options: {layout: auto_dp}}
  acc_auto_mp_dygraph: {options: {layout: auto_tp}}
  acc_tuner_train: {options: {layout: tuned}}
  acc_resume_static: {options: {layout: static_resumed}}
  acc_resume_dygraph_to_static: {options: {layout: resumed_as_static}}
  acc_fleet_dp_static: {options: {layout: static_dp}}
  acc_fleet_sharding_static: {options: {layout: static_sharding}}
  acc_fleet_mp_static: {options: {layout: static_tp}}
  acc_defect_tensor_parallel_norm: {options: {layout: static_tp_optimizer}}
  acc_vocabulary_mp_dygraph: {options: {layout: tp4}}
  acc_vocabulary_split_loss: {options: {layout: split_loss}}
  acc_vocabulary_mp_overlap: {options: {layout: tp_overlap}}
  acc_vocabulary_sp_overlap: {options: {layout: sp_overlap}}
  acc_hybrid_dp_mp: {options: {layout: dp_tp}}
  acc_hybrid_tp_pp_sp: {options: {layout: tp_pp_sp}}
  acc_llama_pp: {options: {layout: pp3}}
  acc_llama_tp_pp_sp: {options: {layout: tp_pp_split_loss}}
  acc_qwen2_one_stage: {options: {layout: sharding_one_stage}}
  acc_defect_one_stage_dp: {options: {layout: dp_one_stage}}
  acc_llama_dp_pp: {options: {layout: dp_pp}}
  acc_interleaved_1f1b: {options: {layout: interleaved}}
  acc_interleaved_overlap: {options: {layout: interleaved_overlap}}
  acc_interleaved_fthenb: {options: {layout: interleaved_fthenb}}
  acc_interleaved_balanced: {options: {layout: interleaved_balanced}}
  acc_llama_sharding_v2: {options: {layout: v2}}
  acc_defect_sharding_v2_gradients: {options: {layout: v2_without_main_grad}}
  acc_qwen2_sharding3: {options: {layout: stage3}}
  acc_qwen2_tp_sharding: {options: {layout: tp_sharding1}}
  acc_qwen2_dp_sharding: {options: {layout: dp_sharding1_fused}}
  acc_qwen2_pp_sharding: {options: {layout: pp_v2_overlap}}
  acc_reshard_tp_to_sharding: {options: {layout: tp_to_v2}}
  acc_reshard_sharding_to_tp: {options: {layout: v2_to_tp}}
  acc_reshard_v1_to_v2: {options: {layout: v1_to_v2}}
  acc_defect_llama_head_shards: {options: {layout: tp_to_tp}}
  acc_defect_static_mp_norm:
    options: {layout: static_tp}
    args: [--uncorrected, static_mp_norm]
    known_defect:
      reason: the static sharding optimizer leaves mp rank 1 out of the global norm
      findings: [out_of_tolerance]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 0.00152
      sizes: {grad_norm: 0.253}
