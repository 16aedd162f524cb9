# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: trainer-dropout+layout=sp
platform: cpu
revision: 2
reason: Each evaluation ends on a short batch
date: 2026-12-31
commit: f98bfd6f50bb-dirty
reference: trainer-dropout+layout=sp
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
  trainer-dropout+layout=sp: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-dropout+layout=sp+route=resumed: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.58089256, held_out_loss: 4.587293625, grad_norm: 1.680280566, param_norm: 12.866352174}
  2: {loss: 4.58460712, held_out_loss: 4.55878973, grad_norm: 1.304438591, param_norm: 12.866766693}
  3: {loss: 4.57644844, held_out_loss: 4.549664497, grad_norm: 1.287428498, param_norm: 12.869986126}
  4: {loss: 4.47120094, held_out_loss: 4.534796715, grad_norm: 1.230966091, param_norm: 12.876151227}
  5: {loss: 4.44790173, held_out_loss: 4.530217171, grad_norm: 1.350909114, param_norm: 12.88084055}
  6: {loss: 4.4654603, held_out_loss: 4.528945923, grad_norm: 1.153803229, param_norm: 12.882281179}
