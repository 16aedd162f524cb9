# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: vocabulary
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-26
commit: d7e1a3a62e97
reference: acc_vocabulary_single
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
  hidden_size: '64'
  num_hidden_layers: '2'
  num_attention_heads: '8'
  intermediate_size: '256'
  max_position_embeddings: '32'
  model_type: gpt
  model_name_or_path: ''
  initializer_range: '0.08'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'False'
  whole_vocabulary: 'True'
  max_seq_len: '32'
  global_batch_size: '8'
  max_lr: '0.002'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '10'
  lr_decay_style: cosine
  weight_decay: '0.1'
  grad_clip: '1.6'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  use_amp: 'False'
  seed: '1234'
facts:
  data_digest: sha256:56eed802264a494b
  weights_digest: sha256:e55fcc7fd212fae0
  model_parameters: '114944'
limits:
  acc_vocabulary_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_vocabulary_mp_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_vocabulary_mp_fleet_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_vocabulary_mp_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_vocabulary_split_loss: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 5.565477371, lr: 0.000666667, grad_norm: 1.633785725, param_norm: 32.542924076, tokens: 256}
  2: {loss: 5.332185745, lr: 0.00133333, grad_norm: 1.723890066, param_norm: 32.538222978, tokens: 256}
  3: {loss: 5.439038277, lr: 0.002, grad_norm: 1.690957189, param_norm: 32.534392523, tokens: 256}
  4: {loss: 5.378527641, lr: 0.00191582, grad_norm: 1.418313026, param_norm: 32.531920933, tokens: 256}
  5: {loss: 5.392015457, lr: 0.00167997, grad_norm: 1.454934478, param_norm: 32.531223107, tokens: 256}
  6: {loss: 5.401074409, lr: 0.00133914, grad_norm: 1.693929911, param_norm: 32.531099757, tokens: 256}
  7: {loss: 5.227999687, lr: 0.000960857, grad_norm: 1.547972322, param_norm: 32.530895752, tokens: 256}
  8: {loss: 5.346373081, lr: 0.000620034, grad_norm: 1.543416142, param_norm: 32.530403503, tokens: 256}
  9: {loss: 5.250603676, lr: 0.000384176, grad_norm: 1.50145936, param_norm: 32.530180167, tokens: 256}
  10: {loss: 5.175683975, lr: 0.0003, grad_norm: 1.809390664, param_norm: 32.529824427, tokens: 256}
  11: {loss: 5.322518349, lr: 0.0003, grad_norm: 1.484490514, param_norm: 32.529380798, tokens: 256}
  12: {loss: 5.346315384, lr: 0.0003, grad_norm: 1.476878762, param_norm: 32.528764664, tokens: 256}
