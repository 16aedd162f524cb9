# docs/built-in/guards.md explains these relations. They log the facts of families.yaml, and have its limits.
about: Adapters and preference losses against their formulas, and the Trainer against a plain loop
script: run.sh
args: [relations, --folder, $scratch]
steps: 0
facts:
  loss_error: {max: 2e-6, otherwise: regression}
  gradient_error: {max: 5e-5, otherwise: regression}
  output_error: {max: 2e-5, otherwise: regression}
  weight_error: {max: 0, otherwise: regression}
  unmet_expectation: {max: 0, otherwise: regression}
  idle_setting: {max: 0}
  comparisons: {min: 1}

options:
  family:
    llama: {args: [--family, llama]}
    qwen2: {args: [--family, qwen2]} # Its projections have biases.
  relation:
    adapters: {args: [--relation, adapters]}
    adapters_tp: {args: [--relation, adapters_tp], ranks: 2, facts: &split {parameter_share: {max: 0.7}}}
    adapters_sp: {args: [--relation, adapters_sp], ranks: 2, facts: *split}
    preferences: {args: [--relation, preferences]}
    preferences_tp: {args: [--relation, preferences_tp], ranks: 2, facts: *split}
    preferences_sp: {args: [--relation, preferences_sp], ranks: 2, facts: *split}
    preferences_pp: {args: [--relation, preferences_pp], ranks: 2, facts: *split}
    trainer: {args: [--relation, trainer]}

never:
  # The criteria and the Trainer are the same for every family.
  - {family: qwen2, relation: [preferences, preferences_tp, preferences_sp, preferences_pp, trainer]}

runs:
  acc_defect_pissa_reload:
    args: [--only, pissa+saved]
    known_defect: &output
      reason: PiSSA overwrites the adapters that it has just loaded
      findings: [fact_out_of_bounds]
      metric: output_error
  acc_defect_mora_merge:
    args: [--only, mora+merged]
    known_defect: {<<: *output, reason: MoRA merges another matrix than it applies}
  acc_defect_lokr_merge:
    args: [--only, lokr+merged]
    known_defect: {reason: LoKr cannot be merged, findings: [crash], error: get_weight}
  acc_defect_quick_lora_tp:
    options: {relation: adapters_tp}
    args: [--only, tp+quick_lora]
    known_defect: {reason: quick LoRA crashes under tensor parallel, findings: [crash], error: _get_reduce_op}
  acc_defect_lora_fused_ffn:
    options: {relation: adapters_tp}
    args: [--only, lora+fused_ffn]
    known_defect:
      reason: the adapter of a fused MLP is split as if it were one matrix
      findings: [fact_out_of_bounds]
      metric: [loss_error, gradient_error, output_error]
  acc_defect_dpo_lengths:
    options: {relation: preferences}
    args: [--only, ignore_eos+means]
    known_defect: {<<: *output, reason: with ignore_eos_token DPO averages over the wrong lengths}
  acc_defect_kto_negative_kl:
    options: {relation: preferences}
    args: [--only, negative_kl]
    known_defect: {<<: *output, reason: KTO clips its KL estimate only on several ranks}
  acc_defect_dpo_reference:
    options: {relation: preferences}
    args: [--only, second_model]
    known_defect: {reason: DPOTrainer hands its reference to fleet on one card, findings: [crash], error: _user_defined_strategy}
  acc_defect_resume_true:
    options: {relation: trainer}
    args: [--only, resume_true]
    known_defect: {reason: the Trainer takes True for the path of the optimizer's state, findings: [crash], error: not bool}
