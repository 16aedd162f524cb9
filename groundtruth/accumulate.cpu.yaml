# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: accumulate
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-25
commit: 945a83a72780
reference: acc_accumulate_whole
environment:
  device: cpu
  processor: AMD EPYC
  python: 3.11.7
  paddlepaddle: 3.3.1
  paddle_commit: 7688495538f4d6c1893f084dd238a402e8f68ab6
  paddlenlp: 3.0.0b4
  numpy: 1.26.4
flags:
  vocab_size: '1000'
  hidden_size: '64'
  num_hidden_layers: '2'
  num_attention_heads: '8'
  intermediate_size: '256'
  max_position_embeddings: '64'
  model_type: gpt
  model_name_or_path: ''
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'True'
  max_seq_len: '64'
  global_batch_size: '8'
  max_lr: '0.001'
  min_lr: '0.0001'
  warmup_rate: '0.2'
  decay_steps: '20'
  lr_decay_style: cosine
  weight_decay: '0.1'
  grad_clip: '1.0'
  grad_clip_style: global
  adam_beta1: '0.9'
  adam_beta2: '0.999'
  adam_epsilon: '1e-08'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  use_amp: 'False'
  seed: '1234'
facts:
  data_digest: sha256:73dc0b30378ef6fe
  weights_digest: sha256:4d7253714630475d
  model_parameters: '168192'
limits:
  acc_accumulate_whole: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_accumulate_micro: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_accumulate_dp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
steps:
  1: {loss: 6.896034718, lr: 0.00025, grad_norm: 1.399821401, param_norm: 19.70465659, tokens: 374, loss_shard0of2: 6.887326241, loss_shard1of2: 6.903291702, tokens_shard0of2: 170, tokens_shard1of2: 204}
  2: {loss: 6.842923164, lr: 0.0005, grad_norm: 1.443605781, param_norm: 19.705684912, tokens: 184, loss_shard0of2: 6.820131779, loss_shard1of2: 6.855079174, tokens_shard0of2: 64, tokens_shard1of2: 120}
  3: {loss: 6.79151535, lr: 0.00075, grad_norm: 1.154963255, param_norm: 19.711144314, tokens: 419, loss_shard0of2: 6.799637794, loss_shard1of2: 6.782954216, tokens_shard0of2: 215, tokens_shard1of2: 204}
  4: {loss: 6.686856747, lr: 0.001, grad_norm: 1.216656923, param_norm: 19.722250721, tokens: 168, loss_shard0of2: 6.668960571, loss_shard1of2: 6.702000141, tokens_shard0of2: 77, tokens_shard1of2: 91}
  5: {loss: 6.644816399, lr: 0.000991353, grad_norm: 1.030976534, param_norm: 19.736021663, tokens: 237, loss_shard0of2: 6.666172504, loss_shard1of2: 6.622539997, tokens_shard0of2: 121, tokens_shard1of2: 116}
  6: {loss: 6.560760021, lr: 0.000965746, grad_norm: 1.14193821, param_norm: 19.751535827, tokens: 307, loss_shard0of2: 6.580337048, loss_shard1of2: 6.542773247, tokens_shard0of2: 147, tokens_shard1of2: 160}
  7: {loss: 6.545228004, lr: 0.000924161, grad_norm: 1.024824023, param_norm: 19.768373176, tokens: 295, loss_shard0of2: 6.562346935, loss_shard1of2: 6.516438484, tokens_shard0of2: 185, tokens_shard1of2: 110}
  8: {loss: 6.430938721, lr: 0.000868198, grad_norm: 1.019762039, param_norm: 19.786534336, tokens: 224, loss_shard0of2: 6.371617317, loss_shard1of2: 6.499386311, tokens_shard0of2: 120, tokens_shard1of2: 104}
  9: {loss: 6.378944874, lr: 0.000800007, grad_norm: 0.986872315, param_norm: 19.805394858, tokens: 239, loss_shard0of2: 6.391161442, loss_shard1of2: 6.365549088, tokens_shard0of2: 125, tokens_shard1of2: 114}
  10: {loss: 6.288378239, lr: 0.000722208, grad_norm: 1.074145555, param_norm: 19.824203726, tokens: 309, loss_shard0of2: 6.240772724, loss_shard1of2: 6.33271122, tokens_shard0of2: 149, tokens_shard1of2: 160}
  11: {loss: 6.260923386, lr: 0.000637791, grad_norm: 0.952912807, param_norm: 19.842297959, tokens: 325, loss_shard0of2: 6.212656975, loss_shard1of2: 6.316541672, tokens_shard0of2: 174, tokens_shard1of2: 151}
  12: {loss: 6.207717419, lr: 0.00055, grad_norm: 0.955603242, param_norm: 19.858790094, tokens: 280, loss_shard0of2: 6.15099144, loss_shard1of2: 6.244421959, tokens_shard0of2: 110, tokens_shard1of2: 170}
  13: {loss: 6.22012949, lr: 0.000462209, grad_norm: 0.958973706, param_norm: 19.873224108, tokens: 295, loss_shard0of2: 6.206378937, loss_shard1of2: 6.237584114, tokens_shard0of2: 165, tokens_shard1of2: 130}
  14: {loss: 6.137701511, lr: 0.000377792, grad_norm: 1.030578017, param_norm: 19.885144039, tokens: 264, loss_shard0of2: 6.144207001, loss_shard1of2: 6.126681805, tokens_shard0of2: 166, tokens_shard1of2: 98}
  15: {loss: 6.049029827, lr: 0.000299993, grad_norm: 1.112221599, param_norm: 19.894541507, tokens: 310, loss_shard0of2: 5.958616734, loss_shard1of2: 6.124462605, tokens_shard0of2: 141, tokens_shard1of2: 169}
  16: {loss: 6.061038971, lr: 0.000231802, grad_norm: 1.059001446, param_norm: 19.9017216, tokens: 291, loss_shard0of2: 6.140598297, loss_shard1of2: 5.974038601, tokens_shard0of2: 152, tokens_shard1of2: 139}
  17: {loss: 6.077643871, lr: 0.000175839, grad_norm: 0.937902391, param_norm: 19.90714835, tokens: 274, loss_shard0of2: 6.090132713, loss_shard1of2: 6.064403057, tokens_shard0of2: 141, tokens_shard1of2: 133}
  18: {loss: 6.079966545, lr: 0.000134254, grad_norm: 1.169192791, param_norm: 19.911236728, tokens: 164, loss_shard0of2: 6.021175861, loss_shard1of2: 6.156975269, tokens_shard0of2: 93, tokens_shard1of2: 71}
  19: {loss: 6.067954063, lr: 0.000108647, grad_norm: 0.940861344, param_norm: 19.914609103, tokens: 270, loss_shard0of2: 6.060674667, loss_shard1of2: 6.07422924, tokens_shard0of2: 125, tokens_shard1of2: 145}
  20: {loss: 6.001286983, lr: 0.0001, grad_norm: 1.22328639, param_norm: 19.917723264, tokens: 156, loss_shard0of2: 6.125828266, loss_shard1of2: 5.91232872, tokens_shard0of2: 65, tokens_shard1of2: 91}
