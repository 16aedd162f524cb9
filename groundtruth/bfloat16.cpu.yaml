# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: bfloat16
platform: cpu
revision: 1
reason: First truth
date: 2026-12-26
commit: ae0a10d83f86
reference: acc_bfloat16_single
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
  intermediate_size: '96'
  max_position_embeddings: '32'
  model_type: llama
  model_name_or_path: ''
  initializer_range: '0.08'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'False'
  whole_vocabulary: 'True'
  max_seq_len: '32'
  global_batch_size: '8'
  max_lr: '0.0015'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '10'
  lr_decay_style: cosine
  weight_decay: '0.1'
  grad_clip: '2.2'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  use_amp: 'True'
  amp_level: O2
  amp_dtype: bfloat16
  seed: '1234'
facts:
  data_digest: sha256:56eed802264a494b
  weights_digest: sha256:ccc779810b99ac63
  model_parameters: '87360'
limits:
  acc_bfloat16_single: {loss: {atol: 0.004}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.012}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_bfloat16_mp: {loss: {atol: 0.004}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.012}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_bfloat16_sharding: {loss: {atol: 0.004}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.012}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
steps:
  1: {loss: 5.529322624, lr: 0.0005, grad_norm: 1.916213751, param_norm: 29.615550975, tokens: 256, loss_shard0of2: 5.664314747, loss_shard1of2: 5.394330025, tokens_shard0of2: 128, tokens_shard1of2: 128}
  2: {loss: 5.49920845, lr: 0.001, grad_norm: 2.256933689, param_norm: 29.612936083, tokens: 256, loss_shard0of2: 5.560499191, loss_shard1of2: 5.437916756, tokens_shard0of2: 128, tokens_shard1of2: 128}
  3: {loss: 5.478257179, lr: 0.0015, grad_norm: 2.298097134, param_norm: 29.607321359, tokens: 256, loss_shard0of2: 5.477168083, loss_shard1of2: 5.479346275, tokens_shard0of2: 128, tokens_shard1of2: 128}
  4: {loss: 5.483484268, lr: 0.00144058, grad_norm: 2.15783453, param_norm: 29.599231515, tokens: 256, loss_shard0of2: 5.500930786, loss_shard1of2: 5.466038704, tokens_shard0of2: 128, tokens_shard1of2: 128}
  5: {loss: 5.39202404, lr: 0.00127409, grad_norm: 2.046338081, param_norm: 29.591860235, tokens: 256, loss_shard0of2: 5.323830605, loss_shard1of2: 5.460216522, tokens_shard0of2: 128, tokens_shard1of2: 128}
  6: {loss: 5.427409649, lr: 0.00103351, grad_norm: 2.298097134, param_norm: 29.590914113, tokens: 256, loss_shard0of2: 5.419809341, loss_shard1of2: 5.435009956, tokens_shard0of2: 128, tokens_shard1of2: 128}
  7: {loss: 5.401745796, lr: 0.000766487, grad_norm: 2.179449558, param_norm: 29.587473724, tokens: 256, loss_shard0of2: 5.392448902, loss_shard1of2: 5.411042213, tokens_shard0of2: 128, tokens_shard1of2: 128}
  8: {loss: 5.36126709, lr: 0.000525906, grad_norm: 2.284458399, param_norm: 29.586232694, tokens: 256, loss_shard0of2: 5.37139225, loss_shard1of2: 5.35114193, tokens_shard0of2: 128, tokens_shard1of2: 128}
  9: {loss: 5.324542046, lr: 0.000359419, grad_norm: 2.084166527, param_norm: 29.585843179, tokens: 256, loss_shard0of2: 5.334228516, loss_shard1of2: 5.314855576, tokens_shard0of2: 128, tokens_shard1of2: 128}
  10: {loss: 5.441624641, lr: 0.0003, grad_norm: 2.6040833, param_norm: 29.584264995, tokens: 256, loss_shard0of2: 5.396225452, loss_shard1of2: 5.487024307, tokens_shard0of2: 128, tokens_shard1of2: 128}
  11: {loss: 5.341831207, lr: 0.0003, grad_norm: 2.046338081, param_norm: 29.583624486, tokens: 256, loss_shard0of2: 5.347423077, loss_shard1of2: 5.336238384, tokens_shard0of2: 128, tokens_shard1of2: 128}
  12: {loss: 5.365740776, lr: 0.0003, grad_norm: 1.936491728, param_norm: 29.583398047, tokens: 256, loss_shard0of2: 5.282502651, loss_shard1of2: 5.448978901, tokens_shard0of2: 128, tokens_shard1of2: 128}
