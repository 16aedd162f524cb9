# These fields of TrainingArguments can change the numbers, and no run varies them:
# - `minimum_eval_times`: It decides when a run evaluates. Every step is compared.
# - `num_train_epochs`, `max_evaluate_steps`: Run on one card only, in the relation `trainer` of finetuning.yaml.
# - `ignore_data_skip`, `ignore_load_lr_and_optim`, `ignore_save_lr_and_optim`, `ckpt_quant_stage`: They leave the
#   unbroken curve by design.
# - `dataloader_drop_last`: It only leaves out the short batch.
# - `optim`: Its other optimizers need GPU kernels, or give another curve under each layout. Not run.
# - `bf16_full_eval`, `fp16_full_eval`, `amp_custom_black_list`, `amp_custom_white_list`: On a CPU, the casts that they
#   steer are our emulation's.
# - `offload_optim`, `use_async_save`, `flatten_param_grads`, `refined_recompute`: They need a GPU's pinned memory or
#   flash attention, or an NPU.
# - `sep_parallel_degree`, `context_parallel_degree`, `split_inputs_sequence_dim`: Run through fleet, in the task
#   `context`, and not under the Trainer.
# - `enable_auto_parallel`, `to_static`, `data_parallel_config`, `sequence_parallel_config`,
#   `sharding_parallel_mesh_dimension`, `auto_parallel_resume_form_hybrid_parallel`: They are for `AutoTrainer` and the
#   static graph. Semi-automatic parallel is run without it.
# - `expert_parallel_degree`, `expert_tensor_parallel_degree`, `expert_max_capacity`, `expert_min_capacity`: Experts are
#   run with `use_expert_parallel` only, and drop no tokens.
# - `sharding_comm_buffer_size_MB`: A tiny model fills less than one buffer.
# - `force_reshard_pp`: It needs functions that a user's script registers, to name the layers of a stage.
# - `dataloader_num_workers`: The Trainer's collator returns tensors, on which Paddle's workers crash. The task
#   `components` checks those workers with arrays.
# - `past_index`, `label_names`, `remove_unused_columns`: The models here take none of these inputs.
# Nor does a run use the Trainer with sharding's overlap with the next forward pass, which refuses to log every step.
# fleet.yaml has that without the Trainer.
#
# The Trainer's runs differ from a plain use in three ways. One card uses DistributedBatchSampler too, so that it sees
# the same batches. The micro-batches of a recipe have one size. And sharding stage 3 slices even small parameters.
about: Every pair of the Trainer's options, against one card
script: run.sh
# An epoch has 3 steps. So a checkpoint after step 4 lies inside the second, and step 7 starts the third.
args: [paddlenlp_trainer, $small, --model_type, llama, --vocab_size, 96, --hidden_size, 32, --num_attention_heads, 4,
  --intermediate_size, 48, --max_seq_len, 16, --micro_batch_size, 2, --max_steps, 7, --steps_per_epoch, 3,
  --max_lr, 5e-3, --grad_clip, 1.25, --padded_rows, true, --output_dir, $scratch]
steps: 7
fingerprints: false
reference_takes: [recipe]
recorded_facts: [data_digest, weights_digest]
replicas: [weights_crc]
rank_limit: {atol: 1e-7}
limits: &limits
  <<: &without_norm
    loss: {atol: 5e-6}
    held_out_loss: {atol: 5e-6}
    lr: {rtol: 1e-5}
    param_norm: {rtol: 2e-6}
    tokens: {atol: 0}
  grad_norm: {rtol: 1e-4}
facts:
  frozen_moved: {max: 0, otherwise: regression}

options:
  recipe:
    masked_rows: {args: [--rows, masked, --model_options, &tied '{"tie_word_embeddings": true}', --grad_clip, 1.45]}
    short_batch:
      args: [--rows, short, --padded_rows, false, --model_type, qwen2, --model_options, *tied,
        --lr_decay_style, linear, --trainer, warmup_steps=1]
    stream:
      args: [--rows, stream, --grad_clip, 0, --freeze, &frozen 'layers.0.mlp|post_attention|lm_head', --lr_decay_style,
        paddle_polynomial, --trainer, power=2.0, --trainer, 'skip_data_intervals=[[2,2]]']
      steps: [1, 3, 4, 5, 6, 7]
      limits: *without_norm
    lora: {args: [--model_type, lora, --grad_clip, 0.38]}
    # At level O0 nothing is cast, so the code for `main_grad` is held to the limits of float32.
    main_grad:
      args: [--use_amp, true, --amp_dtype, bfloat16, --amp_level, O0, --trainer, amp_master_grad=true,
        --trainer, num_cycles=0.8]
      facts: {main_grads: {min: 1}}
    float16:
      args: [--use_amp, true, --amp_level, O2, --emulate_amp, true, --scale_loss, 1024, --overflow_steps, "2,6",
        --freeze, *frozen]
      limits:
        <<: *limits
        loss: {atol: 8e-4}
        held_out_loss: {atol: 8e-4}
        grad_norm: {rtol: 1.5e-3}
        param_norm: {rtol: 2e-5}
        loss_scale: {atol: 0}
        skipped: {atol: 0}
      facts: {matmul_dtype: {equals: float16}}
    bfloat16:
      args: [--use_amp, true, --amp_dtype, bfloat16, --amp_level, O2, --emulate_amp, true, --trainer, amp_master_grad=true]
      limits: &bfloat16
        <<: *limits
        loss: {atol: 4e-3}
        held_out_loss: {atol: 4e-3}
        grad_norm: {rtol: 1.2e-2}
        param_norm: {rtol: 1e-4}
      facts: {matmul_dtype: {equals: bfloat16}, main_grads: {min: 1}}

  layout:
    single:
    dp: {args: [--dp_degree, 2], ranks: 2, facts: {model_class: {equals: DataParallel}}}
    stage1:
      args: [--sharding_degree, 2, --use_sharding, true]
      ranks: 2
      facts: {optimizer_class: {equals: DygraphShardingOptimizer}}
    stage2:
      args: [--sharding_degree, 2, --use_sharding, true, --sharding_stage, 2]
      ranks: 2
      facts: {model_class: {equals: GroupShardedStage2}}
    stage3:
      args: [--sharding_degree, 2, --use_sharding, true, --sharding_stage, 3, --corrections, stage3_weight_decay]
      ranks: 2
      facts: {model_class: {equals: GroupShardedStage3}}
    tp: {args: [--mp_degree, 2], ranks: 2, facts: &half {parameters: {of: model_parameters, max: 0.7}}}
    sp:
      args: [--mp_degree, 2, --sequence_parallel, true, --tensor_parallel_output, true]
      ranks: 2
      facts: {<<: *half, activation_share: {max: 0.7}}
    pp: {args: [--pp_degree, 2], ranks: 2, facts: {<<: *half, model_class: {equals: PipelineParallel}}}
    stage1_v2:
      args: [--sharding_degree, 2, --use_sharding, true, --trainer, sharding_parallel_config=split_param]
      ranks: 2
      facts: {optimizer_class: {equals: DygraphShardingOptimizerV2}}

  checkpoint:
    none:
    plain: &resumed
      args: [--plain_checkpoint, --launch1, &stop --stop_after 4,
        --launch2, &resume --resume_from_checkpoint $scratch/checkpoint-4]
      segments: stitch
      facts: {resumed_after_step: {equals: 4}}
    unified: {<<: *resumed, args: [--launch1, *stop, --launch2, *resume]}
    # The second launch has another layout, which `overrides` names.
    resharded: {<<: *resumed, args: [--launch1, *stop, --launch2, *resume]}
    plain_twice:
      <<: *resumed
      args: [--plain_checkpoint, --launch1, *stop,
        --launch2, &copy --resume_from_checkpoint $scratch/checkpoint-4 --save_at_once --output_dir $scratch/copy,
        --launch3, &resume_copy --resume_from_checkpoint $scratch/copy/checkpoint-4]
    unified_twice: {<<: *resumed, args: [--launch1, *stop, --launch2, *copy, --launch3, *resume_copy]}

  recompute:
    none:
    full:
      args: [--use_recompute, true, --recompute_granularity, full]
      facts: {attention_passes: {of: accumulation_steps, min: 2}}

  # The switches of each layout, which `overrides` names.
  tuning:
    none:
    tuned: {args: [--trainer, release_grads=true, --trainer, eval_accumulation_steps=1]}

never:
  # Sharding v2 needs `main_grad`, and a pipeline micro-batches of one size.
  - {layout: stage1_v2, recipe: [masked_rows, short_batch, stream, lora, float16]}
  - {layout: pp, recipe: short_batch}
  # On a CPU, the reducer of `DataParallel` adds 16-bit gradients wrongly.
  - {layout: dp, recipe: float16, recompute: none}
  # These crash. Each has a marked run, below or in fleet.yaml.
  - {layout: dp, checkpoint: &unified [unified, resharded, unified_twice]}
  - {recipe: &with_frozen [stream, float16], layout: [stage1, stage2, tp, sp, pp], checkpoint: *unified}
  - {recipe: *with_frozen, layout: stage3, checkpoint: [unified, plain_twice, unified_twice]}
  - {layout: stage3, checkpoint: resharded}
  - {recipe: *with_frozen, layout: [tp, sp], tuning: tuned}
  - {layout: [stage2, stage3], tuning: tuned}
  # One card has no second rank to log the rest of the run.
  - {layout: single, checkpoint: resharded}

overrides:
  # Its micro-batches are twice as large as the flags say.
  - {where: {recipe: short_batch, layout: sp}, facts: {activation_share: {max: 1}}}
  - {where: {recipe: masked_rows, layout: pp}, args: [--corrections, pipeline_tied_norm]}
  # The first layer's input has no gradient, and PaddleNLP then recomputes no more than the attention's core.
  - {where: {recipe: lora, recompute: full}, args: [--recompute_granularity, core_attn]}

  - where: {checkpoint: resharded, layout: [stage1, stage2, stage1_v2]}
    args: [--launch2, --sharding_stage 1 --sharding_degree 1 --use_sharding false --mp_degree 2]
  - where: {checkpoint: resharded, layout: [tp, sp]}
    args: [--launch2, --mp_degree 1 --sequence_parallel false --tensor_parallel_output false --sharding_degree 2 --use_sharding true]
  - {where: {checkpoint: resharded, layout: pp}, args: [--launch2, --pp_degree 1 --mp_degree 2]}

  - {where: {tuning: tuned, layout: dp}, args: [--trainer, ddp_find_unused_parameters=false]}
  - where: {tuning: tuned, layout: stage1_v2}
    args: [--trainer, sharding_parallel_config=enable_stage1_overlap, --trainer, sharding_parallel_config=enable_release_grads]
  - where: {tuning: tuned, layout: [tp, sp]}
    args: [--trainer, tensor_parallel_config=enable_delay_scale_loss,
      --trainer, tensor_parallel_config=enable_mp_async_allreduce, --trainer, tensor_parallel_config=enable_mp_skip_c_identity,
      --trainer, tensor_parallel_config=sync_param, --trainer, tensor_parallel_config=sync_grad,
      --trainer, tensor_parallel_config=sync_moment]
  - where: {tuning: tuned, layout: pp}
    args: [--trainer, pipeline_parallel_config=enable_delay_scale_loss,
      --trainer, pipeline_parallel_config=disable_p2p_cache_shape,
      --trainer, pipeline_parallel_config=enable_clear_every_step_cache]

# Two layouts at once, and settings that only one layout has. Pairing these with all else would double the task.
runs:
  acc_trainer_dp_stage2:
    options: {layout: stage2, checkpoint: plain}
    args: [--dp_degree, 2, --sharding_stage, 1, --trainer, sharding=stage2]
    ranks: 4
  acc_trainer_dp_tp:
    options: {recipe: short_batch, layout: tp, checkpoint: plain, recompute: full}
    args: [--dp_degree, 2]
    ranks: 4
  acc_trainer_sp_stage1:
    options: {recipe: main_grad, layout: sp, checkpoint: unified, tuning: tuned}
    args: [--sharding_degree, 2, --use_sharding, true, --trainer, hybrid_parallel_topo_order=sharding_first]
    ranks: 4
  acc_trainer_tp_stage2:
    options: {recipe: stream, layout: tp}
    args: [--sharding_degree, 2, --use_sharding, true, --trainer, sharding=stage2]
    ranks: 4
    facts: {model_class: {equals: GroupShardedStage2}}
  acc_trainer_sp_pp:
    options: {layout: pp, checkpoint: unified}
    args: [--mp_degree, 2, --sequence_parallel, true]
    ranks: 4
  acc_trainer_pp_stage1_overlap:
    options: {recipe: main_grad, layout: pp, checkpoint: plain, tuning: tuned}
    args: [--sharding_degree, 2, --use_sharding, true, --trainer, pipeline_parallel_config=enable_sharding_comm_overlap]
    ranks: 4
  acc_trainer_tensor_fusion:
    options: {layout: stage1}
    args: [--trainer, sharding_parallel_config=enable_stage1_tensor_fusion,
      --trainer, sharding_parallel_config=enable_stage1_overlap]
  acc_trainer_sharded_model:
    options: {recipe: float16, layout: stage1, checkpoint: plain}
    args: [--only_trainable, --trainer, save_sharded_model=true, --trainer, load_sharded_model=true,
      --trainer, save_sharding_stage1_model_include_freeze_params=true]
  acc_trainer_only_master_weights:
    options: {recipe: bfloat16, layout: stage1, checkpoint: unified}
    args: [--trainer, unified_checkpoint_config=skip_save_model_weight]
  # Master weights that are made again from the 16-bit ones lose their last digits, which moves the norm by 0.03%.
  acc_trainer_no_master_weights:
    options: {recipe: bfloat16, layout: stage1, checkpoint: unified}
    args: [--trainer, unified_checkpoint_config=remove_master_weight,
      --trainer, unified_checkpoint_config=master_weight_compatible]
    limits: {<<: *bfloat16, param_norm: {rtol: 1e-3}}
    facts: {resumed_finer_masters: {min: 0.99, otherwise: regression}}
  # The only checkpoint is the best one, and every rank must end with its weights.
  acc_trainer_best_model:
    options: {recipe: short_batch, layout: stage1}
    args: [--trainer, load_best_model_at_end=true, --trainer, save_strategy=steps, --trainer, save_steps=4, --predict]
    facts:
      ends_with_weights_of_step: {equals: 4, otherwise: regression}
      prediction_error: {max: 2e-5, otherwise: regression}
  # The Trainer's own resharding of a plain checkpoint, between whole tensors and slices of a buffer.
  acc_trainer_reshard_v1_v2_v1:
    options: {recipe: bfloat16, layout: stage1, checkpoint: plain}
    args: [--trainer, save_sharded_model=true, --trainer, load_sharded_model=true,
      --launch2, --trainer sharding_parallel_config=split_param --stop_after 6,
      --launch3, --resume_from_checkpoint $scratch/checkpoint-6]
    facts: {resumed_after_step: {min: 4}}
  acc_trainer_unmerged_optimizer:
    options: {recipe: bfloat16, layout: stage1, checkpoint: unified}
    args: [--trainer, unified_checkpoint_config=ignore_merge_optimizer]
  acc_trainer_unmerged_optimizer_v2:
    options: {recipe: bfloat16, layout: stage1_v2, checkpoint: unified}
    args: [--trainer, unified_checkpoint_config=ignore_merge_optimizer]
  acc_trainer_async_save:
    options: {recipe: bfloat16, layout: tp, checkpoint: unified}
    args: [--trainer, unified_checkpoint_config=async_save]
  acc_trainer_scattered_checkpoint:
    options: {recipe: bfloat16, layout: tp, checkpoint: unified}
    args: [--launch2, --scattered]
  acc_trainer_frozen_main_grad:
    options: {recipe: stream, layout: sp, checkpoint: plain}
    args: [--trainer, bf16=true, --trainer, fp16_opt_level=O0, --trainer, amp_master_grad=true]
    facts: {main_grads: {min: 1}}

  acc_defect_fused_sequence_reduction:
    options: {layout: sp}
    args: [--trainer, fuse_sequence_parallel_allreduce=true]
    known_defect: {reason: the hook that reduces fused gradients crashes, findings: [crash], error: Get backward function failed}
  acc_defect_unified_dp:
    options: {layout: dp}
    args: [--stop_after, 1]
    known_defect: {reason: plain data parallel cannot save a unified checkpoint, findings: [crash], error: _hcg}
  acc_defect_unified_frozen:
    options: {recipe: stream, layout: tp}
    args: [--launch1, *stop, --launch2, *resume]
    segments: stitch
    known_defect: {reason: a unified checkpoint is searched for the moments of frozen weights, findings: [crash], error: KeyError}
  acc_defect_sharding_v2_frozen:
    options: {recipe: main_grad, layout: stage1_v2}
    args: [--freeze, *frozen]
    known_defect: {reason: the Trainer hands frozen weights to sharding v2, findings: [crash], error: param must be trainable}
  acc_defect_ordered_save:
    options: {layout: tp}
    args: [--plain_checkpoint, --stop_after, 1, --trainer, ordered_save_group_size=1]
    known_defect: {reason: the ranks cannot save in turn, findings: [crash], error: _ordered_save() takes 3 positional arguments}
  acc_defect_release_grads:
    options: {layout: stage2}
    args: [--trainer, release_grads=true]
    known_defect: {reason: sharding stages 2 and 3 cannot release their gradients, findings: [crash], error: set_to_zero}
  acc_defect_distributed_loader:
    options: {layout: tp}
    args: [--trainer, distributed_dataloader=true]
    known_defect: {reason: the distributed loader has no timeout, findings: [crash], error: not supported between}
  acc_defect_stage3_frozen:
    options: {recipe: stream, layout: stage3}
    args: [--plain_checkpoint, --launch1, *stop, --launch2, *copy]
    segments: stitch
    known_defect: {reason: the Trainer does not gather frozen weights from sharding stage 3, findings: [crash], error: is not initialized}
  acc_defect_stage3_resharded:
    options: {layout: stage3}
    args: [--launch1, --stop_after 1, --launch2, --sharding_stage 1 --resume_from_checkpoint $scratch/checkpoint-1]
    segments: stitch
    known_defect: {reason: a unified checkpoint of sharding stage 3 fits no other layout, findings: [crash], error: should in state dict}
