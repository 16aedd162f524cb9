# Each layout draws other weights and masks, and fills up a short batch in its own way, and so has a truth of its own.
# A resume or recompute must stay on it.
about: The Trainer's seeds, with dropout and PaddleNLP's own initial weights
script: run.sh
args: [paddlenlp_trainer, $small, --vocab_size, 96, --hidden_size, 32, --num_attention_heads, 4, --intermediate_size, 48,
  --max_seq_len, 16, --micro_batch_size, 4, --max_steps, 6, --steps_per_epoch, 3, --padded_rows, true,
  --check_accuracy, false, --hidden_dropout_prob, 0.1, --attention_probs_dropout_prob, 0.2, --own_weights,
  --rows, short_evaluation, --recipe_edition, 2, --output_dir, $scratch]
steps: 6
fingerprints: false
reference_takes: [layout]
replicas: [weights_crc]
rank_limit: {atol: 1e-7}
limits:
  loss: {atol: 5e-6}
  held_out_loss: {atol: 5e-6}
  grad_norm: {rtol: 1e-4}
  param_norm: {rtol: 2e-6}

options:
  layout:
    single:
    dp: {args: [--dp_degree, 2], ranks: 2, facts: {model_class: {equals: DataParallel}}}
    sp: {args: [--mp_degree, 2, --sequence_parallel, true], ranks: 2, facts: {activation_share: {max: 0.5}}}
    pp:
      args: [--pp_degree, 2, --corrections, pipeline_tied_norm]
      ranks: 2
      facts: {model_class: {equals: PipelineParallel}}
    stage1_tp:
      args: [--sharding_degree, 2, --use_sharding, true, --mp_degree, 2]
      ranks: 4
      facts: {optimizer_class: {equals: DygraphShardingOptimizer}, parameters: {of: model_parameters, max: 0.7}}
  route:
    unbroken:
    # The first launch also recomputes, which must draw the same masks again.
    resumed:
      args: [--plain_checkpoint, --launch1, --stop_after 4 --use_recompute true,
        --launch2, --resume_from_checkpoint $scratch/checkpoint-4]
      segments: stitch
      facts: {resumed_after_step: {equals: 4}, attention_passes: {of: accumulation_steps, min: 2}}

runs:
  acc_defect_seeds_between_epochs:
    args: [--plain_checkpoint, --launch1, --stop_after 3, --launch2, --resume_from_checkpoint $scratch/checkpoint-3]
    segments: stitch
    known_defect:
      reason: the Trainer does not restore its generators from a checkpoint at the end of an epoch
      findings: [out_of_tolerance]
      metric: loss
      first_bad_step: 4
      max_abs_diff: 1.2e-2
      sizes: {held_out_loss: 6.0e-4, grad_norm: 0.117, param_norm: 1.3e-3}
