about: The GPT with dropout, under recompute, a resume and tensor parallel
script: run.sh
args: [pretrain, $dropout]
proves: [dygraph, all_data, dropping]

options:
  # Ranks that hold parts of a tensor draw other masks than one card, so each layout has a curve of its own.
  layout:
    single: {recipe: dropout, proves: [whole_model]}
    tp: {recipe: dropout_mp, args: [--mp_degree, 2], ranks: 2, rank_limit: {atol: 1e-7}, proves: [half_model, mp_masks]}
    tp_sp:
      recipe: dropout_sp
      args: [--mp_degree, 2, --sequence_parallel, --dropout_seeds, paddlenlp]
      ranks: 2
      rank_limit: {atol: 1e-7}
      proves: [half_model, half_sequence, mp_masks]
      facts: {hidden_masks: {equals: different, otherwise: regression}}
  recompute:
    none: {}
    core_attn: {args: [--use_recompute, --recompute_granularity, core_attn], proves: [recomputed]}
    full_attn: {args: [--use_recompute, --recompute_granularity, full_attn], proves: [recomputed]}
  checkpoint:
    none: {facts: {micro_batches: {equals: 1}}}
    own:
      args: [
        --checkpoint_format, own, --output_dir, $scratch,
        --launch1, --pause_after 7, --launch2, --resume_from $scratch/model_7,
      ]
      segments: stitch
      proves: [resumed]

runs:
  acc_dropout_single: {options: {}}
  acc_dropout_recompute_core_attn: {options: {recompute: core_attn}}
  acc_dropout_recompute_full_attn: {options: {recompute: full_attn}}
  acc_dropout_resume: {options: {checkpoint: own}}
  acc_dropout_mp: {options: {layout: tp}}
  acc_dropout_mp_recompute: {options: {layout: tp, recompute: full_attn}}
  acc_dropout_sp: {options: {layout: tp_sp}}
