# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: scaler
platform: cpu
revision: 1
reason: First truth
date: 2026-12-26
commit: 962471c8cd73-dirty
reference: acc_scaler_single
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
  decay_steps: '18'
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
  amp_level: O0
  incr_every_n_steps: '3'
  decr_every_n_nan_or_inf: '2'
  overflow_steps: ('5', '8', '9', '10', '11')
  seed: '1234'
facts:
  data_digest: sha256:56eed802264a494b
  weights_digest: sha256:60f80602daabd1e5
  model_parameters: '87360'
limits:
  acc_scaler_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}}
  acc_scaler_mp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_scaler_pp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_scaler_sharding2: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 0}}
steps:
  1: {loss: 5.528800964, lr: 0.00037037, grad_norm: 1.912776351, param_norm: 29.618442509, tokens: 256, loss_scale: 32768, skipped: 0, loss_shard0of2: 5.66428566, loss_shard1of2: 5.393316269, tokens_shard0of2: 128, tokens_shard1of2: 128}
  2: {loss: 5.503224373, lr: 0.000740741, grad_norm: 2.260210514, param_norm: 29.61430152, tokens: 256, loss_scale: 32768, skipped: 0, loss_shard0of2: 5.563518524, loss_shard1of2: 5.442929268, tokens_shard0of2: 128, tokens_shard1of2: 128}
  3: {loss: 5.488260269, lr: 0.00111111, grad_norm: 2.305508852, param_norm: 29.608923446, tokens: 256, loss_scale: 65536, skipped: 0, loss_shard0of2: 5.484541893, loss_shard1of2: 5.491978645, tokens_shard0of2: 128, tokens_shard1of2: 128}
  4: {loss: 5.497894287, lr: 0.00148148, grad_norm: 2.16660881, param_norm: 29.603070291, tokens: 256, loss_scale: 65536, skipped: 0, loss_shard0of2: 5.517635345, loss_shard1of2: 5.478152752, tokens_shard0of2: 128, tokens_shard1of2: 128}
  5: {loss: 5.403696537, lr: 0.00185185, grad_norm: overflow, param_norm: 29.603070291, tokens: 256, loss_scale: 65536, skipped: 1, loss_shard0of2: 5.331997871, loss_shard1of2: 5.475395203, tokens_shard0of2: 128, tokens_shard1of2: 128}
  6: {loss: 5.463058472, lr: 0.00199051, grad_norm: 2.330238819, param_norm: 29.596435914, tokens: 256, loss_scale: 65536, skipped: 0, loss_shard0of2: 5.459231377, loss_shard1of2: 5.46688652, tokens_shard0of2: 128, tokens_shard1of2: 128}
  7: {loss: 5.40281868, lr: 0.00193325, grad_norm: 2.200997353, param_norm: 29.590995516, tokens: 256, loss_scale: 65536, skipped: 0, loss_shard0of2: 5.390780926, loss_shard1of2: 5.414856911, tokens_shard0of2: 128, tokens_shard1of2: 128}
  8: {loss: 5.361328125, lr: 0.00182756, grad_norm: overflow, param_norm: 29.590995516, tokens: 256, loss_scale: 65536, skipped: 1, loss_shard0of2: 5.364002705, loss_shard1of2: 5.358652592, tokens_shard0of2: 128, tokens_shard1of2: 128}
  9: {loss: 5.351685047, lr: 0.00167997, grad_norm: overflow, param_norm: 29.590995516, tokens: 256, loss_scale: 32768, skipped: 1, loss_shard0of2: 5.37716198, loss_shard1of2: 5.326207638, tokens_shard0of2: 128, tokens_shard1of2: 128}
  10: {loss: 5.424124718, lr: 0.00149959, grad_norm: overflow, param_norm: 29.590995516, tokens: 256, loss_scale: 32768, skipped: 1, loss_shard0of2: 5.385261536, loss_shard1of2: 5.462988853, tokens_shard0of2: 128, tokens_shard1of2: 128}
  11: {loss: 5.349562168, lr: 0.0012976, grad_norm: overflow, param_norm: 29.590995516, tokens: 256, loss_scale: 16384, skipped: 1, loss_shard0of2: 5.338718414, loss_shard1of2: 5.360405922, tokens_shard0of2: 128, tokens_shard1of2: 128}
  12: {loss: 5.395944595, lr: 0.00108648, grad_norm: 2.02153039, param_norm: 29.588174368, tokens: 256, loss_scale: 16384, skipped: 0, loss_shard0of2: 5.336503983, loss_shard1of2: 5.455385685, tokens_shard0of2: 128, tokens_shard1of2: 128}
  13: {loss: 5.258180618, lr: 0.000879286, grad_norm: 2.293955803, param_norm: 29.586028566, tokens: 256, loss_scale: 16384, skipped: 0, loss_shard0of2: 5.300433159, loss_shard1of2: 5.215928078, tokens_shard0of2: 128, tokens_shard1of2: 128}
  14: {loss: 5.386713982, lr: 0.000688836, grad_norm: 2.438193798, param_norm: 29.584248935, tokens: 256, loss_scale: 32768, skipped: 0, loss_shard0of2: 5.37349987, loss_shard1of2: 5.399927139, tokens_shard0of2: 128, tokens_shard1of2: 128}
  15: {loss: 5.329209805, lr: 0.000526906, grad_norm: 2.330545664, param_norm: 29.583004403, tokens: 256, loss_scale: 32768, skipped: 0, loss_shard0of2: 5.311505318, loss_shard1of2: 5.346913815, tokens_shard0of2: 128, tokens_shard1of2: 128}
  16: {loss: 5.354706764, lr: 0.000403512, grad_norm: 2.111512184, param_norm: 29.582024902, tokens: 256, loss_scale: 32768, skipped: 0, loss_shard0of2: 5.332230568, loss_shard1of2: 5.377183914, tokens_shard0of2: 128, tokens_shard1of2: 128}
  17: {loss: 5.335864067, lr: 0.000326284, grad_norm: 2.085812569, param_norm: 29.581191104, tokens: 256, loss_scale: 65536, skipped: 0, loss_shard0of2: 5.361126423, loss_shard1of2: 5.310601234, tokens_shard0of2: 128, tokens_shard1of2: 128}
  18: {loss: 5.166009903, lr: 0.0003, grad_norm: 2.304264545, param_norm: 29.580474842, tokens: 256, loss_scale: 65536, skipped: 0, loss_shard0of2: 5.18680191, loss_shard1of2: 5.145217896, tokens_shard0of2: 128, tokens_shard1of2: 128}
