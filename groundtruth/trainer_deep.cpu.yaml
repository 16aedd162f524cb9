# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: trainer_deep
platform: cpu
revision: 1
reason: First truth of the recipe for the Trainer's interleaved pipeline
date: 2026-12-31
commit: 8dd550f10eb5-dirty
reference: acc_trainer_deep
environment:
  device: cpu
  processor: AMD EPYC
  python: 3.11.7
  paddlepaddle: 3.3.1
  paddle_commit: 7688495538f4d6c1893f084dd238a402e8f68ab6
  paddlenlp: 3.0.0b4
  numpy: 1.26.4
  OMP_NUM_THREADS: '1'
  MKL_CBWR: COMPATIBLE
flags:
  vocab_size: '200'
  hidden_size: '32'
  num_hidden_layers: '6'
  num_attention_heads: '8'
  intermediate_size: '48'
  max_position_embeddings: '16'
  recipe_edition: '1'
  model_type: llama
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
  global_batch_size: '12'
  max_lr: '0.002'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '10'
  lr_decay_style: cosine
  weight_decay: '0.1'
  grad_clip: '1.85'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  dropout_seeds: ''
  use_amp: 'False'
  seed: '1234'
facts:
  data_digest: sha256:e869d258621852ef
  weights_digest: sha256:7214d915a8490c85
  model_parameters: '59296'
printed:
  loss: {decimals: 9, digits: 10}
  lr: {decimals: 9, digits: 6}
  grad_norm: {decimals: 9, digits: 10}
  param_norm: {decimals: 9, digits: 11}
  held_out_loss: {decimals: 9, digits: 10}
limits:
  acc_trainer_deep: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, held_out_loss: {atol: 5.0e-06}}
  acc_trainer_interleaved: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, held_out_loss: {atol: 5.0e-06}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 5.42470837, lr: 0, grad_norm: 1.631229401, param_norm: 28.174363239, tokens: 150, held_out_loss: 5.391937733}
  2: {loss: 5.4083271, lr: 0.002, grad_norm: 1.877229095, param_norm: 28.167083744, tokens: 143, held_out_loss: 5.37409544}
  3: {loss: 5.45858622, lr: 0.0015, grad_norm: 1.829475641, param_norm: 28.162519875, tokens: 141, held_out_loss: 5.370069504}
  4: {loss: 5.38029671, lr: 0.0005, grad_norm: 2.156530142, param_norm: 28.161197822, tokens: 136, held_out_loss: 5.370046139}
