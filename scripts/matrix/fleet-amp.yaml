# The limits of 16 bits are hundreds of times wider than those of float32. So these runs have a matrix of their own,
# and none of them stands in for a run of fleet.yaml, which explains the options.
about: Fleet's layouts in float16 and bfloat16, with master weights
script: run.sh
args: [pretrain, $irregular, --report_held_out, --use_amp, --amp_level, O2, --emulate_amp]
steps: 6
fingerprints: false
reference_takes: [precision, weights]
recorded_facts: [data_digest, weights_digest, model_parameters]
replicas: [weights_crc]
rank_limit: {atol: 1e-7}
proves: [dygraph, fresh_weights]

options:
  layout:
    single: {proves: [all_data]}
    dp: {args: [--dp_degree, 2], ranks: 2, proves: [half_data]}
    tp_sp: {args: [--mp_degree, 2, --sequence_parallel], ranks: 2, proves: [split_model, half_sequence]}
    sharding1: {args: [--sharding_degree, 2, --use_sharding], ranks: 2, proves: [half_data, sharding_v1]}
    sharding1_fused:
      args: [--sharding_degree, 2, --use_sharding, --fleet_options, sharding_configs.tensor_fusion]
      ranks: 2
      proves: [half_data, sharding_v1]
    v2: {args: [--sharding_degree, 2, --use_sharding, --split_param], ranks: 2, proves: [half_data, sharding_v2]}
    stage2: {args: [--sharding_degree, 2, --use_sharding, --sharding_stage, 2], ranks: 2, proves: [half_data, stage2]}
    stage3: {args: [--sharding_degree, 2, --use_sharding, --sharding_stage, 3], ranks: 2, proves: [half_data, stage3]}
    pp: {args: [--pp_degree, 2], ranks: 2, facts: {stage_layers: {by_rank: [0+1, 2+3]}}}

  precision:
    float16:
      args: [--scale_loss, 512, --overflow_steps, "3,4", --decr_every_n_nan_or_inf, 2, --incr_every_n_steps, 2]
      limits:
        loss: {atol: 3e-3}
        held_out_loss: {atol: 3e-3}
        lr: {rtol: 1e-5}
        grad_norm: {rtol: 7e-3}
        param_norm: {rtol: 5e-5}
        tokens: {atol: 0}
        loss_scale: {atol: 0}
        skipped: {atol: 0}
      proves: [in_float16]
    bfloat16:
      args: [--amp_dtype, bfloat16]
      limits:
        loss: {atol: 2e-2}
        held_out_loss: {atol: 2e-2}
        lr: {rtol: 1e-5}
        grad_norm: {rtol: 4e-2}
        param_norm: {rtol: 4e-4}
        tokens: {atol: 0}
      proves: [in_bfloat16]

  weights:
    plain: {}
    frozen: {args: [--model_options, '{"shared": true, "frozen": true}']}

  recompute:
    none: {}
    reentrant: {args: [--use_recompute], proves: [replayed]}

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
        --checkpoint_format, sharded,
      ]
      segments: stitch
      facts: {resumed_from: {equals: shards}}

  optimizer:
    plain: {}
    main_grad: {args: [--main_grad]}

  accumulate:
    none: {}
    twice: {args: [--accumulate_steps, 2], facts: {micro_batches: {equals: 2}}}

# fleet.yaml gives the reasons.
never:
  - {layout: [single, dp], optimizer: main_grad}
  - {layout: v2, optimizer: plain}
  - {layout: sharding1_fused, weights: frozen}
  - {layout: sharding1_fused, checkpoint: [own, sharded]}
  - {layout: stage3, weights: frozen, checkpoint: sharded}

overrides:
  # Whatever spreads or shards the weights must then work on the weights themselves, and not on `state_dict`.
  - {where: {checkpoint: none, layout: [dp, tp_sp, sharding1]}, args: [--save_dtype, float32]}
  - {where: {layout: stage3}, args: [--corrections, stage3_weight_decay]}
  - {where: {layout: pp, weights: frozen}, args: [--corrections, pipeline_tied_norm]}
  - {where: {layout: v2, precision: float16}, args: [--corrections, sharding_v2_padding]}
  - {where: {layout: stage2, precision: float16, optimizer: plain}, args: [--corrections, stage2_mixed_types]}

runs:
  # With these sizes, one rank's slice of a parameter is nothing but padding.
  acc_v2_empty_slice: {options: {layout: v2, weights: frozen, checkpoint: sharded, optimizer: main_grad}}
  acc_stage2_mixed_types: {options: {layout: stage2, precision: float16, recompute: reentrant, checkpoint: own}}
  acc_defect_stage2_mixed_types:
    options: {layout: stage2, precision: float16}
    args: [--uncorrected, stage2_mixed_types]
    # The defect moves these by about their limits, so that rounding would decide whether they count as wrong.
    limits: {loss: {atol: 2e-2}, held_out_loss: {atol: 2e-2}, param_norm: {rtol: 1e-3}}
    known_defect:
      reason: sharding stage 2 averages some gradients twice in a model with weights of two types
      findings: [out_of_tolerance]
      metric: grad_norm
      first_bad_step: 1
      sizes: {grad_norm: 0.222}
