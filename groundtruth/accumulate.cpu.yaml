# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: accumulate
platform: cpu
revision: 2
reason: Give the core tasks the strong recipe
date: 2026-12-31
reference: acc_accumulate_whole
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
  vocab_size: '1000'
  hidden_size: '64'
  num_hidden_layers: '2'
  num_attention_heads: '8'
  intermediate_size: '256'
  max_position_embeddings: '64'
  recipe_edition: '2'
  model_type: gpt
  model_name_or_path: ''
  model_options: ''
  initializer_range: '0.08'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'True'
  whole_vocabulary: 'True'
  padded_rows: 'False'
  loader_samples: '0'
  max_seq_len: '64'
  global_batch_size: '8'
  max_lr: '0.005'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '18'
  lr_decay_style: cosine
  weight_decay: '0.1'
  grad_clip: '1.0'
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
  data_digest: sha256:48806f287ff29d91
  weights_digest: sha256:ac7e1b290735f136
  model_parameters: '168192'
limits:
  acc_accumulate_whole: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_accumulate_micro: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_accumulate_dp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
steps:
  1: {loss: 7.174666405, lr: 0.000925926, grad_norm: 1.083759785, param_norm: 37.414796723, tokens: 374, loss_shard0of2: 7.117845058, loss_shard1of2: 7.222018242, tokens_shard0of2: 170, tokens_shard1of2: 204}
  2: {loss: 7.158350468, lr: 0.00185185, grad_norm: 1.525092483, param_norm: 37.40513425, tokens: 184, loss_shard0of2: 7.160839081, loss_shard1of2: 7.157021999, tokens_shard0of2: 64, tokens_shard1of2: 120}
  3: {loss: 7.083128929, lr: 0.00277778, grad_norm: 1.036198139, param_norm: 37.399539697, tokens: 419, loss_shard0of2: 7.104180813, loss_shard1of2: 7.060941219, tokens_shard0of2: 215, tokens_shard1of2: 204}
  4: {loss: 7.004366875, lr: 0.0037037, grad_norm: 1.284778714, param_norm: 37.403159585, tokens: 168, loss_shard0of2: 7.067461967, loss_shard1of2: 6.950978756, tokens_shard0of2: 77, tokens_shard1of2: 91}
  5: {loss: 6.960584164, lr: 0.00462963, grad_norm: 0.934737861, param_norm: 37.420095921, tokens: 237, loss_shard0of2: 6.878650188, loss_shard1of2: 7.046050072, tokens_shard0of2: 121, tokens_shard1of2: 116}
  6: {loss: 7.055634022, lr: 0.00497375, grad_norm: 0.845361292, param_norm: 37.44474125, tokens: 307, loss_shard0of2: 7.089529991, loss_shard1of2: 7.024492741, tokens_shard0of2: 147, tokens_shard1of2: 160}
  7: {loss: 7.098624706, lr: 0.00481547, grad_norm: 0.856967032, param_norm: 37.473018951, tokens: 295, loss_shard0of2: 7.120704651, loss_shard1of2: 7.061489105, tokens_shard0of2: 185, tokens_shard1of2: 110}
  8: {loss: 6.992164135, lr: 0.00452326, grad_norm: 0.985732555, param_norm: 37.502714975, tokens: 224, loss_shard0of2: 7.028556347, loss_shard1of2: 6.950172901, tokens_shard0of2: 120, tokens_shard1of2: 104}
  9: {loss: 6.913772106, lr: 0.0041152, grad_norm: 1.261013865, param_norm: 37.531240669, tokens: 239, loss_shard0of2: 6.917571068, loss_shard1of2: 6.909606457, tokens_shard0of2: 125, tokens_shard1of2: 114}
  10: {loss: 6.981927395, lr: 0.00361652, grad_norm: 1.088354111, param_norm: 37.552729011, tokens: 309, loss_shard0of2: 6.997435093, loss_shard1of2: 6.967486382, tokens_shard0of2: 149, tokens_shard1of2: 160}
  11: {loss: 6.957437038, lr: 0.00305807, grad_norm: 1.05493331, param_norm: 37.566529826, tokens: 325, loss_shard0of2: 6.96238184, loss_shard1of2: 6.951737881, tokens_shard0of2: 174, tokens_shard1of2: 151}
  12: {loss: 6.86196804, lr: 0.00247438, grad_norm: 1.275837064, param_norm: 37.574576735, tokens: 280, loss_shard0of2: 6.852388859, loss_shard1of2: 6.868166924, tokens_shard0of2: 110, tokens_shard1of2: 170}
  13: {loss: 6.809443951, lr: 0.00190156, grad_norm: 1.406770706, param_norm: 37.579015423, tokens: 295, loss_shard0of2: 6.837799549, loss_shard1of2: 6.773455143, tokens_shard0of2: 165, tokens_shard1of2: 130}
  14: {loss: 6.747260094, lr: 0.00137502, grad_norm: 1.372667074, param_norm: 37.581466468, tokens: 264, loss_shard0of2: 6.788256645, loss_shard1of2: 6.677815914, tokens_shard0of2: 166, tokens_shard1of2: 98}
  15: {loss: 6.759897232, lr: 0.000927328, grad_norm: 1.105854392, param_norm: 37.582409201, tokens: 310, loss_shard0of2: 6.820555687, loss_shard1of2: 6.709289074, tokens_shard0of2: 141, tokens_shard1of2: 169}
  16: {loss: 6.852366447, lr: 0.000586179, grad_norm: 1.139600039, param_norm: 37.582426632, tokens: 291, loss_shard0of2: 6.843221664, loss_shard1of2: 6.862366199, tokens_shard0of2: 152, tokens_shard1of2: 139}
  17: {loss: 6.803956509, lr: 0.000372668, grad_norm: 1.364632845, param_norm: 37.581962657, tokens: 274, loss_shard0of2: 6.759340763, loss_shard1of2: 6.851255894, tokens_shard0of2: 141, tokens_shard1of2: 133}
  18: {loss: 6.901215553, lr: 0.0003, grad_norm: 1.54763639, param_norm: 37.581346406, tokens: 164, loss_shard0of2: 6.875981331, loss_shard1of2: 6.934269428, tokens_shard0of2: 93, tokens_shard1of2: 71}
  19: {loss: 6.917847633, lr: 0.0003, grad_norm: 1.283513665, param_norm: 37.580439187, tokens: 270, loss_shard0of2: 6.848273754, loss_shard1of2: 6.977824688, tokens_shard0of2: 125, tokens_shard1of2: 145}
  20: {loss: 6.798943043, lr: 0.0003, grad_norm: 1.759007931, param_norm: 37.579565833, tokens: 156, loss_shard0of2: 6.79475069, loss_shard1of2: 6.801937103, tokens_shard0of2: 65, tokens_shard1of2: 91}
