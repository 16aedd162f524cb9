# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: deepseek
platform: cpu
revision: 1
reason: First truth, on the corrections under which the gradients task holds
date: 2026-12-26
commit: 962471c8cd73-dirty
reference: acc_deepseek_single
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
  num_hidden_layers: '3'
  num_attention_heads: '8'
  intermediate_size: '128'
  max_position_embeddings: '32'
  model_type: deepseek_v2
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
  grad_clip: '2.8'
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
  weights_digest: sha256:855d1d00c659e519
  model_parameters: '151992'
limits:
  acc_deepseek_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, aux_loss: {atol: 5.0e-06}, expert0_tokens: {atol: 0}, expert1_tokens: {atol: 0}, expert2_tokens: {atol: 0}, expert3_tokens: {atol: 0}, expert4_tokens: {atol: 0}, expert5_tokens: {atol: 0}, expert6_tokens: {atol: 0}, expert7_tokens: {atol: 0}, gate_z_loss: {atol: 5.0e-06}}
  acc_deepseek_ep: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, aux_loss: {atol: 5.0e-06}, expert0_tokens: {atol: 0}, expert1_tokens: {atol: 0}, expert2_tokens: {atol: 0}, expert3_tokens: {atol: 0}, expert4_tokens: {atol: 0}, expert5_tokens: {atol: 0}, expert6_tokens: {atol: 0}, expert7_tokens: {atol: 0}, gate_z_loss: {atol: 5.0e-06}, loss_between_ranks: {atol: 0}}
steps:
  1: {loss: 5.491913795, lr: 0.000666667, grad_norm: 2.47641778, param_norm: 39.30115923, tokens: 189, aux_loss: 1.243399143, expert0_tokens: 245, expert1_tokens: 242, expert2_tokens: 194, expert3_tokens: 164, expert4_tokens: 148, expert5_tokens: 139, expert6_tokens: 155, expert7_tokens: 249, gate_z_loss: 4.873822927, loss_shard0of2: 5.468328476, loss_shard1of2: 5.516259193, tokens_shard0of2: 96, tokens_shard1of2: 93}
  2: {loss: 5.460303307, lr: 0.00133333, grad_norm: 3.298182487, param_norm: 39.294112113, tokens: 174, aux_loss: 1.236293316, expert0_tokens: 270, expert1_tokens: 244, expert2_tokens: 181, expert3_tokens: 191, expert4_tokens: 135, expert5_tokens: 148, expert6_tokens: 131, expert7_tokens: 236, gate_z_loss: 4.872341633, loss_shard0of2: 5.346704006, loss_shard1of2: 5.566329002, tokens_shard0of2: 84, tokens_shard1of2: 90}
  3: {loss: 5.4473629, lr: 0.002, grad_norm: 3.1386621, param_norm: 39.288465055, tokens: 202, aux_loss: 1.284984827, expert0_tokens: 244, expert1_tokens: 224, expert2_tokens: 219, expert3_tokens: 239, expert4_tokens: 57, expert5_tokens: 114, expert6_tokens: 203, expert7_tokens: 236, gate_z_loss: 4.87370038, loss_shard0of2: 5.527787209, loss_shard1of2: 5.384019852, tokens_shard0of2: 89, tokens_shard1of2: 113}
  4: {loss: 5.413814545, lr: 0.00191582, grad_norm: 2.586639404, param_norm: 39.284162471, tokens: 199, aux_loss: 1.249013841, expert0_tokens: 150, expert1_tokens: 129, expert2_tokens: 276, expert3_tokens: 272, expert4_tokens: 195, expert5_tokens: 164, expert6_tokens: 127, expert7_tokens: 223, gate_z_loss: 4.8716681, loss_shard0of2: 5.405288696, loss_shard1of2: 5.422961712, tokens_shard0of2: 103, tokens_shard1of2: 96}
  5: {loss: 5.397483826, lr: 0.00167997, grad_norm: 2.684335947, param_norm: 39.281895751, tokens: 192, aux_loss: 1.225732505, expert0_tokens: 168, expert1_tokens: 124, expert2_tokens: 275, expert3_tokens: 280, expert4_tokens: 198, expert5_tokens: 118, expert6_tokens: 167, expert7_tokens: 206, gate_z_loss: 4.871621132, loss_shard0of2: 5.43171978, loss_shard1of2: 5.364645958, tokens_shard0of2: 94, tokens_shard1of2: 98}
  6: {loss: 5.36114645, lr: 0.00133914, grad_norm: 3.037206173, param_norm: 39.280219497, tokens: 192, aux_loss: 1.226239741, expert0_tokens: 140, expert1_tokens: 119, expert2_tokens: 309, expert3_tokens: 303, expert4_tokens: 218, expert5_tokens: 171, expert6_tokens: 95, expert7_tokens: 181, gate_z_loss: 4.871139288, loss_shard0of2: 5.423016548, loss_shard1of2: 5.291025639, tokens_shard0of2: 102, tokens_shard1of2: 90}
  7: {loss: 5.174004078, lr: 0.000960857, grad_norm: 2.27225256, param_norm: 39.279564533, tokens: 203, aux_loss: 1.200815976, expert0_tokens: 151, expert1_tokens: 100, expert2_tokens: 293, expert3_tokens: 345, expert4_tokens: 198, expert5_tokens: 137, expert6_tokens: 116, expert7_tokens: 196, gate_z_loss: 4.870429039, loss_shard0of2: 5.089864254, loss_shard1of2: 5.249494553, tokens_shard0of2: 96, tokens_shard1of2: 107}
  8: {loss: 5.290216923, lr: 0.000620034, grad_norm: 2.943214893, param_norm: 39.278875977, tokens: 195, aux_loss: 1.241946816, expert0_tokens: 115, expert1_tokens: 132, expert2_tokens: 278, expert3_tokens: 320, expert4_tokens: 222, expert5_tokens: 167, expert6_tokens: 124, expert7_tokens: 178, gate_z_loss: 4.870298386, loss_shard0of2: 5.455309391, loss_shard1of2: 5.136565685, tokens_shard0of2: 94, tokens_shard1of2: 101}
  9: {loss: 5.16092968, lr: 0.000384176, grad_norm: 3.132867336, param_norm: 39.278411527, tokens: 182, aux_loss: 1.189893961, expert0_tokens: 152, expert1_tokens: 140, expert2_tokens: 292, expert3_tokens: 286, expert4_tokens: 191, expert5_tokens: 137, expert6_tokens: 119, expert7_tokens: 219, gate_z_loss: 4.869906664, loss_shard0of2: 5.329453945, loss_shard1of2: 4.968612671, tokens_shard0of2: 97, tokens_shard1of2: 85}
  10: {loss: 5.095235348, lr: 0.0003, grad_norm: 3.666443586, param_norm: 39.278029036, tokens: 204, aux_loss: 1.201872051, expert0_tokens: 152, expert1_tokens: 102, expert2_tokens: 303, expert3_tokens: 292, expert4_tokens: 217, expert5_tokens: 170, expert6_tokens: 122, expert7_tokens: 178, gate_z_loss: 4.870564938, loss_shard0of2: 4.951412678, loss_shard1of2: 5.250797272, tokens_shard0of2: 106, tokens_shard1of2: 98}
  11: {loss: 5.272533894, lr: 0.0003, grad_norm: 2.656207085, param_norm: 39.277529453, tokens: 177, aux_loss: 1.174352586, expert0_tokens: 144, expert1_tokens: 136, expert2_tokens: 288, expert3_tokens: 317, expert4_tokens: 186, expert5_tokens: 176, expert6_tokens: 101, expert7_tokens: 188, gate_z_loss: 4.869145155, loss_shard0of2: 5.32537508, loss_shard1of2: 5.212688923, tokens_shard0of2: 94, tokens_shard1of2: 83}
  12: {loss: 5.239775658, lr: 0.0003, grad_norm: 2.653089285, param_norm: 39.27694792, tokens: 199, aux_loss: 1.159069598, expert0_tokens: 112, expert1_tokens: 143, expert2_tokens: 277, expert3_tokens: 237, expert4_tokens: 215, expert5_tokens: 200, expert6_tokens: 139, expert7_tokens: 213, gate_z_loss: 4.869591713, loss_shard0of2: 5.133719921, loss_shard1of2: 5.330964088, tokens_shard0of2: 92, tokens_shard1of2: 107}
