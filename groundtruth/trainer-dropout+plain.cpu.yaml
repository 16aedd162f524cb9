# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: trainer-dropout+plain
platform: cpu
revision: 2
reason: Each evaluation ends on a short batch
date: 2026-12-31
commit: f98bfd6f50bb-dirty
reference: trainer-dropout+plain
environment:
  device: cpu
  processor: Intel(R) Xeon(R) Processor
  python: 3.11.7
  paddlepaddle: 3.3.1
  paddle_commit: 7688495538f4d6c1893f084dd238a402e8f68ab6
  paddlenlp: 3.0.0b4
  numpy: 1.26.4
  OMP_NUM_THREADS: '1'
  MKL_CBWR: COMPATIBLE
flags:
  vocab_size: '96'
  hidden_size: '32'
  num_hidden_layers: '2'
  num_attention_heads: '4'
  intermediate_size: '48'
  max_position_embeddings: '16'
  recipe_edition: '2'
  model_type: gpt
  model_name_or_path: ''
  model_options: ''
  initializer_range: '0.08'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'False'
  whole_vocabulary: 'True'
  padded_rows: 'True'
  loader_samples: '0'
  max_seq_len: '16'
  global_batch_size: '8'
  max_lr: '0.002'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '10'
  lr_decay_style: cosine
  weight_decay: '0.1'
  grad_clip: '1.0'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.1'
  attention_probs_dropout_prob: '0.2'
  dropout_seeds: ''
  use_amp: 'False'
  seed: '1234'
printed:
  loss: {decimals: 9, digits: 10}
limits:
  acc_defect_seeds_between_epochs: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}}
  trainer-dropout+plain: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}}
  trainer-dropout+route=resumed: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}}
steps:
  1: {loss: 4.5946312, held_out_loss: 4.595892906, grad_norm: 1.320111394, param_norm: 12.866950034}
  2: {loss: 4.57572412, held_out_loss: 4.567636013, grad_norm: 1.373496056, param_norm: 12.865556523}
  3: {loss: 4.55864763, held_out_loss: 4.555670261, grad_norm: 1.311745644, param_norm: 12.866555303}
  4: {loss: 4.48496342, held_out_loss: 4.53967905, grad_norm: 1.435701132, param_norm: 12.871006757}
  5: {loss: 4.45074844, held_out_loss: 4.534186363, grad_norm: 1.342562675, param_norm: 12.874560041}
  6: {loss: 4.47404337, held_out_loss: 4.532566547, grad_norm: 1.127551794, param_norm: 12.875891792}
