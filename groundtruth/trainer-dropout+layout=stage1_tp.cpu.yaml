# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: trainer-dropout+layout=stage1_tp
platform: cpu
revision: 2
reason: Each evaluation ends on a short batch
date: 2026-12-31
commit: f98bfd6f50bb-dirty
reference: trainer-dropout+layout=stage1_tp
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
  trainer-dropout+layout=stage1_tp: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-dropout+layout=stage1_tp+route=resumed: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.58302355, held_out_loss: 4.59469986, grad_norm: 1.618299723, param_norm: 12.866352174}
  2: {loss: 4.58938122, held_out_loss: 4.559134483, grad_norm: 1.337009668, param_norm: 12.865334802}
  3: {loss: 4.57806683, held_out_loss: 4.547112942, grad_norm: 1.299028397, param_norm: 12.86794183}
  4: {loss: 4.47476578, held_out_loss: 4.532038689, grad_norm: 1.182646751, param_norm: 12.874190382}
  5: {loss: 4.4467082, held_out_loss: 4.528270245, grad_norm: 1.333283663, param_norm: 12.878896039}
  6: {loss: 4.46524143, held_out_loss: 4.527236462, grad_norm: 1.152540088, param_norm: 12.880304534}
