about: Every pair of the options of semi-automatic parallel, on the irregular model
script: run.sh
args: [pretrain, $irregular, --parallel_api, auto]
steps: 6
# The matrix `fleet` holds the single card to a truth.
stored_truth: false
reference_takes: [precision, weights]
recorded_facts: [data_digest, weights_digest, model_parameters]
replicas: [weights_crc]
rank_limit: {atol: 1e-7}
limits: &float32
  loss: {atol: 5e-6}
  lr: {rtol: 1e-5}
  grad_norm: {rtol: 1e-4}
  param_norm: {rtol: 2e-6}
  tokens: {atol: 0}

options:
  layout:
    single: {proves: [all_data]}
    dp: {args: [--dp_degree, 2], ranks: 2, proves: [half_data]}
    tp: {args: [--mp_degree, 2], ranks: 2, proves: [all_data, split_model]}
    dp_tp: {args: [--dp_degree, 2, --mp_degree, 2], ranks: 4, proves: [two_replicas, split_model]}
    stage1: {args: [--sharding_degree, 2, --use_sharding], ranks: 2, proves: [half_data, split_moments]}
    stage2: {args: [--sharding_degree, 2, --use_sharding, --sharding_stage, 2], ranks: 2, proves: [half_data, split_moments]}
    stage3: {args: [--sharding_degree, 2, --use_sharding, --sharding_stage, 3], ranks: 2, proves: [half_data, split_model]}
  graph:
    dynamic: {proves: [dygraph]}
    static: {args: [--graph, static], proves: [static]}
  precision:
    float32: {}
    scaled:
      args: [--use_amp, --amp_level, O0, --overflow_steps, "3,4", --decr_every_n_nan_or_inf, 2, --incr_every_n_steps, 2]
      limits: {<<: *float32, loss_scale: {atol: 0}, skipped: {atol: 0}}
  weights:
    plain: {args: [--model_options, '{"exempt": false}']}
    shared: {args: [--model_options, '{"exempt": false, "shared": true}']}
    exempt: {}
    frozen: {args: [--model_options, '{"shared": true, "frozen": true, "one_row": true}']}
  recompute:
    none: {}
    reentrant: {args: [--use_recompute], proves: [replayed]}
    hooks: {args: [--use_recompute, --recompute_function, hooks], proves: [replayed]}
  checkpoint:
    none: {}
    sharded:
      args: [--output_dir, $scratch, --launch1, --pause_after 3, --launch2, --resume_from $scratch/model_3]
      segments: stitch
      facts: {resumed_after_step: {equals: 3}}
  accumulate:
    none: {}
    twice: {args: [--accumulate_steps, 2], facts: {micro_batches: {equals: 2}}}

never:
  # Our static trainer has none of these yet. docs/built-in/guards.md lists what that leaves unguarded.
  - {graph: static, layout: single}
  - {graph: static, layout: dp_tp}
  - {graph: static, precision: scaled}
  - {graph: static, weights: frozen}
  - {graph: static, recompute: [reentrant, hooks]}
  - {graph: static, checkpoint: sharded}
  - {graph: static, accumulate: twice}
  # These have the defects below too.
  - {graph: static, weights: exempt, layout: [tp, stage1, stage2, stage3]}
  - {layout: stage3, weights: frozen}

overrides:
  - where: {graph: static, weights: exempt}
    known_defect:
      reason: the static graph clips a parameter that is exempt from the clip
      findings: [out_of_tolerance]
      metric: grad_norm
      first_bad_step: 1
      max_abs_diff: 0.000584
      sizes: {grad_norm: 0.0212, param_norm: 5.92e-05}
  - where: {layout: stage2, weights: frozen}
    known_defect:
      reason: stages 2 and 3 of `shard_optimizer` crash on a frozen weight
      findings: [crash]
      error: Cannot register hook on a tensor that stop gradient
      sizes: {}

runs:
  acc_defect_static_need_clip: {options: {layout: dp, graph: static, weights: exempt}}
  acc_defect_shard_optimizer_frozen: {options: {layout: stage2, weights: frozen}}
