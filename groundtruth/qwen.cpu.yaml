# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: qwen
platform: cpu
revision: 1
reason: First truth, on the corrections under which the gradients task holds
date: 2026-12-26
commit: 962471c8cd73-dirty
reference: acc_qwen_single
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
  intermediate_size: '128'
  max_position_embeddings: '32'
  model_type: qwen2_moe
  model_name_or_path: ''
  initializer_range: '0.08'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'False'
  whole_vocabulary: 'True'
  padded_rows: 'True'
  max_seq_len: '32'
  global_batch_size: '8'
  max_lr: '0.002'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '10'
  lr_decay_style: cosine
  weight_decay: '0.1'
  grad_clip: '1.9'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  use_amp: 'False'
  seed: '1234'
facts:
  data_digest: sha256:e1afcee994aec7ad
  weights_digest: sha256:f28b21aa68ffda1b
  model_parameters: '125632'
limits:
  acc_qwen_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, aux_loss: {atol: 5.0e-06}, expert0_tokens: {atol: 0}, expert1_tokens: {atol: 0}, expert2_tokens: {atol: 0}, expert3_tokens: {atol: 0}, expert4_tokens: {atol: 0}, expert5_tokens: {atol: 0}, expert6_tokens: {atol: 0}, expert7_tokens: {atol: 0}, gate_aux_loss: {atol: 5.0e-06}, gate_z_loss: {atol: 5.0e-06}}
  acc_qwen_ep: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, aux_loss: {atol: 5.0e-06}, expert0_tokens: {atol: 0}, expert1_tokens: {atol: 0}, expert2_tokens: {atol: 0}, expert3_tokens: {atol: 0}, expert4_tokens: {atol: 0}, expert5_tokens: {atol: 0}, expert6_tokens: {atol: 0}, expert7_tokens: {atol: 0}, gate_aux_loss: {atol: 5.0e-06}, gate_z_loss: {atol: 5.0e-06}, loss_between_ranks: {atol: 0}}
steps:
  1: {loss: 5.690441608, lr: 0.000666667, grad_norm: 1.823111176, param_norm: 33.488372938, tokens: 189, aux_loss: 2.365336061, expert0_tokens: 101, expert1_tokens: 208, expert2_tokens: 129, expert3_tokens: 112, expert4_tokens: 40, expert5_tokens: 55, expert6_tokens: 103, expert7_tokens: 276, gate_aux_loss: 2.602125049, gate_z_loss: 4.876510739, loss_shard0of2: 5.678364754, loss_shard1of2: 5.702908039, tokens_shard0of2: 96, tokens_shard1of2: 93}
  2: {loss: 5.726983153, lr: 0.00133333, grad_norm: 2.284261227, param_norm: 33.480039056, tokens: 174, aux_loss: 2.234850526, expert0_tokens: 78, expert1_tokens: 155, expert2_tokens: 152, expert3_tokens: 70, expert4_tokens: 97, expert5_tokens: 84, expert6_tokens: 136, expert7_tokens: 252, gate_aux_loss: 2.520047009, gate_z_loss: 4.87143147, loss_shard0of2: 5.73395443, loss_shard1of2: 5.720476627, tokens_shard0of2: 84, tokens_shard1of2: 90}
  3: {loss: 5.658830102, lr: 0.002, grad_norm: 2.114126682, param_norm: 33.471979192, tokens: 202, aux_loss: 2.069038868, expert0_tokens: 79, expert1_tokens: 115, expert2_tokens: 197, expert3_tokens: 96, expert4_tokens: 120, expert5_tokens: 85, expert6_tokens: 120, expert7_tokens: 212, gate_aux_loss: 2.246540427, gate_z_loss: 4.871514082, loss_shard0of2: 5.66884613, loss_shard1of2: 5.650941372, tokens_shard0of2: 89, tokens_shard1of2: 113}
  4: {loss: 5.604641797, lr: 0.00191582, grad_norm: 1.773881197, param_norm: 33.468364678, tokens: 199, aux_loss: 2.069291115, expert0_tokens: 156, expert1_tokens: 106, expert2_tokens: 87, expert3_tokens: 103, expert4_tokens: 150, expert5_tokens: 114, expert6_tokens: 110, expert7_tokens: 198, gate_aux_loss: 2.275470078, gate_z_loss: 4.870801687, loss_shard0of2: 5.540231228, loss_shard1of2: 5.67374897, tokens_shard0of2: 103, tokens_shard1of2: 96}
  5: {loss: 5.581284637, lr: 0.00167997, grad_norm: 1.770386338, param_norm: 33.467218198, tokens: 192, aux_loss: 2.154077888, expert0_tokens: 83, expert1_tokens: 157, expert2_tokens: 167, expert3_tokens: 105, expert4_tokens: 113, expert5_tokens: 100, expert6_tokens: 156, expert7_tokens: 143, gate_aux_loss: 2.566118419, gate_z_loss: 4.871414423, loss_shard0of2: 5.654049397, loss_shard1of2: 5.511489868, tokens_shard0of2: 94, tokens_shard1of2: 98}
  6: {loss: 5.686416566, lr: 0.00133914, grad_norm: 1.997612357, param_norm: 33.465948439, tokens: 192, aux_loss: 2.121477008, expert0_tokens: 199, expert1_tokens: 176, expert2_tokens: 61, expert3_tokens: 135, expert4_tokens: 107, expert5_tokens: 71, expert6_tokens: 156, expert7_tokens: 119, gate_aux_loss: 2.469113648, gate_z_loss: 4.870744228, loss_shard0of2: 5.737384796, loss_shard1of2: 5.628652573, tokens_shard0of2: 102, tokens_shard1of2: 90}
  7: {loss: 5.51113244, lr: 0.000960857, grad_norm: 1.562923431, param_norm: 33.465401813, tokens: 203, aux_loss: 2.10448432, expert0_tokens: 141, expert1_tokens: 135, expert2_tokens: 124, expert3_tokens: 151, expert4_tokens: 124, expert5_tokens: 98, expert6_tokens: 194, expert7_tokens: 57, gate_aux_loss: 2.390286028, gate_z_loss: 4.871811628, loss_shard0of2: 5.628380775, loss_shard1of2: 5.405937672, tokens_shard0of2: 96, tokens_shard1of2: 107}
  8: {loss: 5.566782927, lr: 0.000620034, grad_norm: 1.991587877, param_norm: 33.464934985, tokens: 195, aux_loss: 2.12956965, expert0_tokens: 75, expert1_tokens: 218, expert2_tokens: 82, expert3_tokens: 110, expert4_tokens: 65, expert5_tokens: 115, expert6_tokens: 152, expert7_tokens: 207, gate_aux_loss: 2.43461597, gate_z_loss: 4.871399403, loss_shard0of2: 5.521409512, loss_shard1of2: 5.60901165, tokens_shard0of2: 94, tokens_shard1of2: 101}
  9: {loss: 5.442738488, lr: 0.000384176, grad_norm: 1.768727899, param_norm: 33.464657286, tokens: 182, aux_loss: 2.076488614, expert0_tokens: 62, expert1_tokens: 144, expert2_tokens: 128, expert3_tokens: 105, expert4_tokens: 102, expert5_tokens: 104, expert6_tokens: 141, expert7_tokens: 238, gate_aux_loss: 2.463760436, gate_z_loss: 4.871119022, loss_shard0of2: 5.424961567, loss_shard1of2: 5.463025093, tokens_shard0of2: 97, tokens_shard1of2: 85}
  10: {loss: 5.606947913, lr: 0.0003, grad_norm: 2.181040764, param_norm: 33.464257572, tokens: 204, aux_loss: 2.275453329, expert0_tokens: 107, expert1_tokens: 214, expert2_tokens: 67, expert3_tokens: 62, expert4_tokens: 144, expert5_tokens: 118, expert6_tokens: 159, expert7_tokens: 153, gate_aux_loss: 2.425890744, gate_z_loss: 4.870344877, loss_shard0of2: 5.525550365, loss_shard1of2: 5.694990158, tokens_shard0of2: 106, tokens_shard1of2: 98}
  11: {loss: 5.499393474, lr: 0.0003, grad_norm: 1.913488388, param_norm: 33.463849493, tokens: 177, aux_loss: 2.122723103, expert0_tokens: 89, expert1_tokens: 116, expert2_tokens: 32, expert3_tokens: 154, expert4_tokens: 191, expert5_tokens: 121, expert6_tokens: 169, expert7_tokens: 152, gate_aux_loss: 2.461938202, gate_z_loss: 4.870636582, loss_shard0of2: 5.390170574, loss_shard1of2: 5.623091698, tokens_shard0of2: 94, tokens_shard1of2: 83}
  12: {loss: 5.499096588, lr: 0.0003, grad_norm: 1.742733598, param_norm: 33.463455603, tokens: 199, aux_loss: 2.187100887, expert0_tokens: 188, expert1_tokens: 201, expert2_tokens: 109, expert3_tokens: 51, expert4_tokens: 103, expert5_tokens: 59, expert6_tokens: 148, expert7_tokens: 165, gate_aux_loss: 2.565796435, gate_z_loss: 4.870425224, loss_shard0of2: 5.407316208, loss_shard1of2: 5.578010559, tokens_shard0of2: 92, tokens_shard1of2: 107}
