# Longer runs of PaddleNLP's Trainer. trainer-options.yaml combines its options in shorter ones.
about: PaddleNLP's own Trainer, with its sampler, evaluation and checkpoints
script: run.sh
args: [paddlenlp_trainer, $small, --padded_rows, true, --output_dir, $scratch]
rank_limit: {atol: 1e-7}

options:
  recipe:
    # An epoch has 6 steps, so these 14 reach into the third.
    llama:
      recipe: trainer
      args: [--model_type, llama, --intermediate_size, 96, --max_steps, 14, --grad_clip, 2.2, --micro_batch_size, 2]
    float16:
      recipe: trainer_float16
      args: [--model_type, llama, --intermediate_size, 96, --max_steps, 14, --grad_clip, 2.2, --micro_batch_size, 4,
        --lr_decay_style, linear, --use_amp, true, --amp_level, O2, --emulate_amp, true, --scale_loss, 1024,
        --overflow_steps, "3,10"]
      proves: [whole_model, in_float16, master_weights]
    # Under the usual seed, one token is so near a tie between two experts that rounding could decide it.
    qwen:
      recipe: trainer_qwen
      args: [--model_type, qwen2_moe, --intermediate_size, 128, --max_steps, 6, --grad_clip, 1.9, --micro_batch_size, 4,
        --seed, 1, --lr_decay_style, paddle_polynomial,
        --corrections, "moe_cumsum,moe_dispatch_mask,qwen_router_logits,qwen_topk_norm"]
      proves: [whole_model, all_experts]
    # An interleaved pipeline needs three stages with two layers each.
    deep:
      recipe: trainer_deep
      args: [--model_type, llama, --num_hidden_layers, 6, --hidden_size, 32, --intermediate_size, 48, --max_seq_len, 16,
        --max_steps, 4, --grad_clip, 1.85, --global_batch_size, 12, --micro_batch_size, 2]
  # The second epoch's second step is the last before a checkpoint.
  route:
    single:
    resumed:
      args: [--launch1, --stop_after 8, --launch2, --resume_from_checkpoint $scratch/checkpoint-8]
      segments: stitch
      facts:
        resumed_after_step: {equals: 8}
        loaded_finer_masters: {min: 0.99, otherwise: regression}
        loaded_stale_weights: {max: 0, otherwise: regression}
    dp:
      args: [--dp_degree, 2, --plain_checkpoint, --launch1, --stop_after 8,
        --launch2, --use_recompute true --resume_from_checkpoint $scratch/checkpoint-8]
      ranks: 2
      segments: stitch
      proves: [whole_model]
      facts:
        micro_batches: {equals: 2}
        resumed_after_step: {equals: 8}
        resumed_model_class: {equals: DataParallel}
        resumed_attention_passes: {equals: 4}
    mp: {args: [--mp_degree, 2, --sequence_parallel, true], ranks: 2, proves: [half_model, half_sequence]}
    pp:
      args: [--pp_degree, 2]
      ranks: 2
      proves: [one_of_two_stages]
      facts: {model_class: {equals: PipelineParallel}}
    interleaved:
      args: [--pp_degree, 3, --virtual_pp_degree, 2, --launch1, --stop_after 2,
        --launch2, --resume_from_checkpoint $scratch/checkpoint-2]
      ranks: 3
      segments: stitch
      facts: {model_class: {equals: PipelineParallelWithInterleave}, resumed_after_step: {equals: 2}}
    sharding2:
      args: [--sharding_degree, 2, --use_sharding, true, --sharding_stage, 2]
      ranks: 2
      proves: [dealt_moments]
      facts: {model_class: {equals: GroupShardedStage2}}
    reshard:
      args: [--launch1, --mp_degree 2 --stop_after 8,
        --launch2, --sharding_degree 2 --use_sharding true --resume_from_checkpoint $scratch/checkpoint-8]
      ranks: 2
      segments: stitch
      proves: [half_model]
      facts:
        resumed_after_step: {equals: 8}
        resumed_parameters: {of: model_parameters, min: 1, max: 1}
        resumed_optimizer_moments: {of: model_parameters, min: 0.45, max: 0.6}
    experts:
      args: [--dp_degree, 2, --use_expert_parallel, true, --corrections, expert_gradients, --plain_checkpoint,
        --launch1, --stop_after 4, --launch2, --resume_from_checkpoint $scratch/checkpoint-4]
      ranks: 2
      segments: stitch
      proves: [half_experts]
      facts: {resumed_after_step: {equals: 4}}

never:
  - {recipe: llama, route: [resumed, interleaved, experts]}
  - {recipe: float16, route: [dp, mp, pp, interleaved, sharding2, reshard, experts]}
  - {recipe: qwen, route: [resumed, dp, mp, pp, interleaved, sharding2, reshard]}
  - {recipe: deep, route: [resumed, dp, mp, pp, sharding2, reshard, experts]}

overrides:
  - {where: {recipe: llama, route: single}, proves: [whole_model, every_token], facts: {micro_batches: {equals: 4}}}

runs:
  acc_trainer_single: {}
  acc_trainer_dp: {options: {route: dp}}
  acc_trainer_mp: {options: {route: mp}}
  acc_trainer_pp: {options: {route: pp}}
  acc_trainer_sharding2: {options: {route: sharding2}}
  acc_trainer_reshard: {options: {route: reshard}}
  acc_trainer_float16: {options: {recipe: float16}}
  acc_trainer_float16_resume: {options: {recipe: float16, route: resumed}}
  acc_trainer_deep: {options: {recipe: deep}}
  acc_trainer_interleaved: {options: {recipe: deep, route: interleaved}}
  acc_trainer_qwen_single: {options: {recipe: qwen}}
  acc_trainer_qwen_ep: {options: {recipe: qwen, route: experts}}
  acc_defect_expert_gradients:
    options: {recipe: qwen, route: experts}
    args: [--uncorrected, expert_gradients]
    known_defect:
      reason: the Trainer neither averages the experts' gradients nor clips by the whole norm
      findings: [out_of_tolerance, ranks_disagree]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 7.5e-4
      sizes: {grad_norm: 4.0e-2, gate_aux_loss: 2.4e-3, held_out_loss: 6.5e-4}
