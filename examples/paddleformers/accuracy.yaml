# PaddleFormers' Trainer on three model families. Each parallel mode must agree with that family's single card.
schema: 1
defaults:
  probe: true
  cpu_stand_ins: true
  private_network: true
  env: {OMP_NUM_THREADS: 1, GLOO_SOCKET_IFNAME: lo, HF_HUB_OFFLINE: 1}

# The known defects are those of PaddleFormers 1.2.0. The first is in trainer/trainer.py, and the last three are in
# nn/pp_model.py.
matrix:
  modes:
    script: launch.sh
    steps: 4
    limits: &limits
      loss: {atol: 1e-6, rtol: 5e-7}
      lr: {rtol: 1e-5}
      lr_sum: {rtol: 1e-5}
      grad_norm: {rtol: 1e-4}
      clipped_grad_norm: {rtol: 1e-4}
      update_norm: {rtol: 1e-3}
      param_norm: {rtol: 1e-4}
      input_count: {atol: 0}
      input_checksum: {atol: 1e-4}
    reference_takes: [model]
    options:
      model: {ernie4_5: {}, llama: {args: [--model, llama]}, qwen3: {args: [--model, qwen3]}}
      parallel:
        none: {}
        dp: {ranks: 2, facts: {parallel: {equals: DataParallel+dp}}}
        tp: {args: [--tp, 2], ranks: 2, facts: {parallel: {equals: TensorParallel+mp}}}
        pp: &pp {args: [--pp, 2], ranks: 2, facts: {parallel: {equals: pp}}}
        sharding: {args: [--sharding, stage2], ranks: 2, facts: {parallel: {equals: GroupShardedStage2+sharding}}}
    overrides:
      - where: {model: qwen3, parallel: tp}
        known_defect:
          reason: Without sequence parallel, the gradients of q_norm and k_norm are never summed over the ranks
          findings: [out_of_tolerance, unhealthy]
          metric: grad_norm
          first_bad_step: 1
          sizes: {clipped_grad_norm: 0.000101}
    runs:
      planted: {options: {parallel: tp}}

  # Each of these settings of Llama is right on one card, and silently wrong in a pipeline.
  defects:
    script: launch.sh
    args: [--model, llama]
    steps: 4
    limits: *limits
    fingerprints: false
    reference_takes: [setting]
    options:
      setting:
        weight_decay: {args: [--weight-decay, 0.1]}
        rope_scaling: {args: [--rope-scaling]}
        no_mask: {args: [--no-mask]}
        pad_token: {args: [--pad-token, 0]}
      parallel: {none: {}, pp: *pp}
    overrides:
      - where: {setting: weight_decay, parallel: pp}
        known_defect:
          reason: Norms are exempt from decay by their name, and a pipeline gives the final norm a number instead
          findings: [out_of_tolerance]
          metric: loss
          first_bad_step: 2
          sizes: {grad_norm: 0.00088}
      - where: {setting: rope_scaling, parallel: pp}
        known_defect:
          reason: The pipeline ignores rope_scaling
          findings: [out_of_tolerance]
          metric: loss
          first_bad_step: 1
          sizes: {grad_norm: 0.0553, update_norm: 0.000562}
      - where: {setting: no_mask, parallel: pp}
        known_defect:
          reason: With no mask, the pipeline's attention is not causal
          findings: [out_of_tolerance]
          metric: loss
          first_bad_step: 1
          sizes: {grad_norm: 0.178, update_norm: 0.00379, param_norm: 0.00773}
      - where: {setting: pad_token, parallel: pp}
        known_defect:
          reason: The pipeline's embedding loses padding_idx
          findings: [out_of_tolerance]
          metric: loss
          first_bad_step: 1
          sizes: {grad_norm: 0.112, update_norm: 0.00069}
