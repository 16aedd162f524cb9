# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: vha
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-25
commit: 945a83a72780
reference: acc_vha_single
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
  model_type: vha
  model_name_or_path: ''
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'False'
  max_seq_len: '64'
  global_batch_size: '8'
  max_lr: '0.001'
  min_lr: '0.0001'
  warmup_rate: '0.2'
  decay_steps: '20'
  lr_decay_style: cosine
  weight_decay: '0.0'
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
  data_digest: sha256:3b1245741c81d1a9
  weights_digest: sha256:5abb3f68dcc5bb2e
  model_parameters: '149440'
limits:
  acc_vha_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, vha_grad_norm: {rtol: 0.0001}}
  acc_vha_dp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, vha_grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 0}}
steps:
  1: {loss: 6.923810482, lr: 0.00025, grad_norm: 1.244517207, param_norm: 20.313039556, tokens: 512, vha_grad_norm: 0.000125561, loss_shard0of2: 6.921299934, loss_shard1of2: 6.926320553, tokens_shard0of2: 256, tokens_shard1of2: 256}
  2: {loss: 6.8769207, lr: 0.0005, grad_norm: 1.187600136, param_norm: 20.31437534, tokens: 512, vha_grad_norm: 0.000129065, loss_shard0of2: 6.872345924, loss_shard1of2: 6.881494999, tokens_shard0of2: 256, tokens_shard1of2: 256}
  3: {loss: 6.796162605, lr: 0.00075, grad_norm: 1.154669166, param_norm: 20.319293217, tokens: 512, vha_grad_norm: 0.00016411, loss_shard0of2: 6.806669235, loss_shard1of2: 6.785655975, tokens_shard0of2: 256, tokens_shard1of2: 256}
  4: {loss: 6.712764263, lr: 0.001, grad_norm: 0.969808638, param_norm: 20.328904773, tokens: 512, vha_grad_norm: 0.000174457, loss_shard0of2: 6.723276138, loss_shard1of2: 6.702251911, tokens_shard0of2: 256, tokens_shard1of2: 256}
  5: {loss: 6.6248703, lr: 0.000991353, grad_norm: 0.990324914, param_norm: 20.34124092, tokens: 512, vha_grad_norm: 0.000260253, loss_shard0of2: 6.633579254, loss_shard1of2: 6.616161823, tokens_shard0of2: 256, tokens_shard1of2: 256}
  6: {loss: 6.532177925, lr: 0.000965746, grad_norm: 1.079934835, param_norm: 20.356124271, tokens: 512, vha_grad_norm: 0.00030476, loss_shard0of2: 6.568205357, loss_shard1of2: 6.496150017, tokens_shard0of2: 256, tokens_shard1of2: 256}
  7: {loss: 6.504200935, lr: 0.000924161, grad_norm: 0.947018027, param_norm: 20.373015706, tokens: 512, vha_grad_norm: 0.000173421, loss_shard0of2: 6.494688511, loss_shard1of2: 6.513713837, tokens_shard0of2: 256, tokens_shard1of2: 256}
  8: {loss: 6.385278702, lr: 0.000868198, grad_norm: 0.973519325, param_norm: 20.391076866, tokens: 512, vha_grad_norm: 0.000177591, loss_shard0of2: 6.353066921, loss_shard1of2: 6.417490005, tokens_shard0of2: 256, tokens_shard1of2: 256}
  9: {loss: 6.357785702, lr: 0.000800007, grad_norm: 0.885556459, param_norm: 20.409401627, tokens: 512, vha_grad_norm: 0.000153922, loss_shard0of2: 6.377307892, loss_shard1of2: 6.338263035, tokens_shard0of2: 256, tokens_shard1of2: 256}
  10: {loss: 6.270733833, lr: 0.000722208, grad_norm: 0.933684349, param_norm: 20.427143098, tokens: 512, vha_grad_norm: 0.000145689, loss_shard0of2: 6.230272293, loss_shard1of2: 6.31119585, tokens_shard0of2: 256, tokens_shard1of2: 256}
  11: {loss: 6.241625309, lr: 0.000637791, grad_norm: 0.949238122, param_norm: 20.443400991, tokens: 512, vha_grad_norm: 0.000191478, loss_shard0of2: 6.207082748, loss_shard1of2: 6.27616787, tokens_shard0of2: 256, tokens_shard1of2: 256}
  12: {loss: 6.167076111, lr: 0.00055, grad_norm: 1.043256879, param_norm: 20.45794919, tokens: 512, vha_grad_norm: 0.000324794, loss_shard0of2: 6.121159554, loss_shard1of2: 6.212992668, tokens_shard0of2: 256, tokens_shard1of2: 256}
  13: {loss: 6.13659668, lr: 0.000462209, grad_norm: 0.855669916, param_norm: 20.470705469, tokens: 512, vha_grad_norm: 0.000272827, loss_shard0of2: 6.132100105, loss_shard1of2: 6.141093254, tokens_shard0of2: 256, tokens_shard1of2: 256}
  14: {loss: 6.072598934, lr: 0.000377792, grad_norm: 0.99562782, param_norm: 20.481423505, tokens: 512, vha_grad_norm: 0.000306362, loss_shard0of2: 6.087162018, loss_shard1of2: 6.058035851, tokens_shard0of2: 256, tokens_shard1of2: 256}
  15: {loss: 6.038083076, lr: 0.000299993, grad_norm: 0.865613222, param_norm: 20.490224193, tokens: 512, vha_grad_norm: 0.000136295, loss_shard0of2: 6.02074194, loss_shard1of2: 6.055422783, tokens_shard0of2: 256, tokens_shard1of2: 256}
  16: {loss: 5.997003078, lr: 0.000231802, grad_norm: 0.996103823, param_norm: 20.497175267, tokens: 512, vha_grad_norm: 0.000191719, loss_shard0of2: 6.064384937, loss_shard1of2: 5.929620743, tokens_shard0of2: 256, tokens_shard1of2: 256}
  17: {loss: 5.98645401, lr: 0.000175839, grad_norm: 0.908033133, param_norm: 20.502565039, tokens: 512, vha_grad_norm: 0.000205895, loss_shard0of2: 6.020234108, loss_shard1of2: 5.952673912, tokens_shard0of2: 256, tokens_shard1of2: 256}
  18: {loss: 6.000897408, lr: 0.000134254, grad_norm: 0.958670974, param_norm: 20.506722682, tokens: 512, vha_grad_norm: 0.000208346, loss_shard0of2: 6.012177944, loss_shard1of2: 5.989616394, tokens_shard0of2: 256, tokens_shard1of2: 256}
  19: {loss: 6.020323753, lr: 0.000108647, grad_norm: 0.833191812, param_norm: 20.510127161, tokens: 512, vha_grad_norm: 0.000152607, loss_shard0of2: 5.976146221, loss_shard1of2: 6.064500809, tokens_shard0of2: 256, tokens_shard1of2: 256}
  20: {loss: 5.98026371, lr: 0.0001, grad_norm: 0.849350691, param_norm: 20.513287249, tokens: 512, vha_grad_norm: 0.000271173, loss_shard0of2: 6.063572884, loss_shard1of2: 5.896954536, tokens_shard0of2: 256, tokens_shard1of2: 256}
