# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: float16
platform: cpu
revision: 1
reason: First truth
date: 2026-12-26
commit: e0aebb46e0e8-dirty
reference: acc_float16_single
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
  max_lr: '0.002'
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
  scale_loss: '1024.0'
  incr_every_n_steps: '4'
  overflow_steps: ('6',)
  seed: '1234'
facts:
  data_digest: sha256:56eed802264a494b
  weights_digest: sha256:eb30fe92a03349e1
  model_parameters: '87360'
limits:
  acc_float16_single: {loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0015}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}}
  acc_float16_mp: {loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0015}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_float16_pp: {loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0015}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_float16_sharding2: {loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0015}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_float16_sharding3: {loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0015}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 0}}
steps:
  1: {loss: 5.528742313, lr: 0.000666667, grad_norm: 1.912642956, param_norm: 29.616315346, tokens: 256, loss_scale: 1024, skipped: 0, loss_shard0of2: 5.664156914, loss_shard1of2: 5.393327713, tokens_shard0of2: 128, tokens_shard1of2: 128}
  2: {loss: 5.497836113, lr: 0.00133333, grad_norm: 2.24913168, param_norm: 29.610529576, tokens: 256, loss_scale: 1024, skipped: 0, loss_shard0of2: 5.560854435, loss_shard1of2: 5.434818268, tokens_shard0of2: 128, tokens_shard1of2: 128}
  3: {loss: 5.466450691, lr: 0.002, grad_norm: 2.273316622, param_norm: 29.603556969, tokens: 256, loss_scale: 1024, skipped: 0, loss_shard0of2: 5.468865395, loss_shard1of2: 5.464036942, tokens_shard0of2: 128, tokens_shard1of2: 128}
  4: {loss: 5.463978767, lr: 0.00191582, grad_norm: 2.136000872, param_norm: 29.598676192, tokens: 256, loss_scale: 2048, skipped: 0, loss_shard0of2: 5.479557991, loss_shard1of2: 5.44839859, tokens_shard0of2: 128, tokens_shard1of2: 128}
  5: {loss: 5.365283012, lr: 0.00167997, grad_norm: 2.031970978, param_norm: 29.595337168, tokens: 256, loss_scale: 2048, skipped: 0, loss_shard0of2: 5.30292654, loss_shard1of2: 5.427639008, tokens_shard0of2: 128, tokens_shard1of2: 128}
  6: {loss: 5.39789772, lr: 0.00133914, grad_norm: overflow, param_norm: 29.595337168, tokens: 256, loss_scale: 1024, skipped: 1, loss_shard0of2: 5.391117096, loss_shard1of2: 5.404678345, tokens_shard0of2: 128, tokens_shard1of2: 128}
  7: {loss: 5.395242214, lr: 0.000960857, grad_norm: 2.15783453, param_norm: 29.592974972, tokens: 256, loss_scale: 1024, skipped: 0, loss_shard0of2: 5.386658669, loss_shard1of2: 5.40382576, tokens_shard0of2: 128, tokens_shard1of2: 128}
  8: {loss: 5.350205421, lr: 0.000620034, grad_norm: 2.290435314, param_norm: 29.591605187, tokens: 256, loss_scale: 1024, skipped: 0, loss_shard0of2: 5.364159584, loss_shard1of2: 5.336251259, tokens_shard0of2: 128, tokens_shard1of2: 128}
  9: {loss: 5.299440384, lr: 0.000384176, grad_norm: 2.037729979, param_norm: 29.590895428, tokens: 256, loss_scale: 1024, skipped: 0, loss_shard0of2: 5.29696846, loss_shard1of2: 5.301911831, tokens_shard0of2: 128, tokens_shard1of2: 128}
  10: {loss: 5.472344875, lr: 0.0003, grad_norm: 2.55257225, param_norm: 29.590056319, tokens: 256, loss_scale: 2048, skipped: 0, loss_shard0of2: 5.441539764, loss_shard1of2: 5.503149986, tokens_shard0of2: 128, tokens_shard1of2: 128}
  11: {loss: 5.33496666, lr: 0.0003, grad_norm: 2.001952171, param_norm: 29.589258515, tokens: 256, loss_scale: 2048, skipped: 0, loss_shard0of2: 5.347552299, loss_shard1of2: 5.322380066, tokens_shard0of2: 128, tokens_shard1of2: 128}
  12: {loss: 5.350873947, lr: 0.0003, grad_norm: 1.925872326, param_norm: 29.588780757, tokens: 256, loss_scale: 2048, skipped: 0, loss_shard0of2: 5.26575613, loss_shard1of2: 5.43599081, tokens_shard0of2: 128, tokens_shard1of2: 128}
