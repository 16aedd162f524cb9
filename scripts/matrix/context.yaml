about: Segment parallel and ring context parallel, which split each sequence
script: run.sh
args: [pretrain, $context]
rank_limit: {atol: 1e-7}
proves: [dygraph]

options:
  layout:
    single: {args: [--report_shards, 2], proves: [all_data, whole_model]}
    segment:
      args: [--sep_degree, 2, --corrections, segment_exchange]
      ranks: 2
      proves: [all_data, whole_model, half_sequence]
      facts: {query_share: {equals: 1}}
    dp_segment:
      args: [--sep_degree, 2, --dp_degree, 2, --corrections, segment_exchange]
      ranks: 4
      combine: mean
      shards: [0, 0, 1, 1]
      proves: [two_replicas, whole_model, half_sequence]
      facts: {query_share: {equals: 1}}
    # On three ranks, so that each has two different neighbours.
    ring:
      args: [--sep_degree, 3, --ring_attention]
      ranks: 3
      proves: [all_data, whole_model]
      facts: {activation_share: {equals: "0.333333"}, query_share: {equals: "0.333333"}}
  # Flash attention has no kernel for float32. There, on any device, plain operators stand in for the ring's blocks.
  precision:
    float32: {recipe: context}
    bfloat16:
      recipe: context_bfloat16
      args: [--use_amp, --amp_level, O2, --amp_dtype, bfloat16, --emulate_amp]
      proves: [in_bfloat16]

never:
  - {layout: [segment, dp_segment], precision: bfloat16}

overrides:
  - {where: {layout: [segment, dp_segment, ring]}, args: [--last_step, 7], last_step: 7}

runs:
  acc_context_single: {options: {}}
  acc_context_segment: {options: {layout: dp_segment}}
  acc_context_ring: {options: {layout: ring, precision: bfloat16}}
  acc_defect_segment_exchange:
    options: {layout: segment}
    args: [--uncorrected, segment_exchange]
    known_defect:
      reason: segment parallel swaps the inputs and outputs of its all-to-all
      findings: [out_of_tolerance]
      metric: loss
      first_bad_step: 1
      max_abs_diff: 0.838
      sizes: {grad_norm: 0.583, param_norm: 0.00901}
