# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: deepseek_v3
platform: cpu
revision: 1
reason: First truth
date: 2026-12-26
commit: e0aebb46e0e8-dirty
reference: acc_deepseek_v3_single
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
  model_type: deepseek_v3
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
  weights_digest: sha256:3dfbf76f07e81445
  model_parameters: '160768'
limits:
  acc_deepseek_v3_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, aux_loss: {atol: 5.0e-06}, expert0_tokens: {atol: 0}, expert1_tokens: {atol: 0}, expert2_tokens: {atol: 0}, expert3_tokens: {atol: 0}, expert4_tokens: {atol: 0}, expert5_tokens: {atol: 0}, expert6_tokens: {atol: 0}, expert7_tokens: {atol: 0}, gate_z_loss: {atol: 5.0e-06}}
steps:
  1: {loss: 5.548312187, lr: 0.000666667, grad_norm: 2.958637714, param_norm: 38.990787153, tokens: 189, aux_loss: 4.192697525, expert0_tokens: 198, expert1_tokens: 153, expert2_tokens: 142, expert3_tokens: 137, expert4_tokens: 219, expert5_tokens: 207, expert6_tokens: 273, expert7_tokens: 207, gate_z_loss: 6.640089035}
  2: {loss: 5.489457607, lr: 0.00133333, grad_norm: 3.665028095, param_norm: 38.98564319, tokens: 174, aux_loss: 3.987283707, expert0_tokens: 254, expert1_tokens: 188, expert2_tokens: 187, expert3_tokens: 160, expert4_tokens: 208, expert5_tokens: 187, expert6_tokens: 204, expert7_tokens: 148, gate_z_loss: 6.542533875}
  3: {loss: 5.528688908, lr: 0.002, grad_norm: 3.592030048, param_norm: 38.979919274, tokens: 202, aux_loss: 3.798401594, expert0_tokens: 250, expert1_tokens: 176, expert2_tokens: 212, expert3_tokens: 124, expert4_tokens: 194, expert5_tokens: 162, expert6_tokens: 211, expert7_tokens: 207, gate_z_loss: 6.434936523}
  4: {loss: 5.345182896, lr: 0.00191582, grad_norm: 2.823687792, param_norm: 38.976997307, tokens: 199, aux_loss: 3.348764539, expert0_tokens: 236, expert1_tokens: 165, expert2_tokens: 191, expert3_tokens: 140, expert4_tokens: 187, expert5_tokens: 235, expert6_tokens: 212, expert7_tokens: 170, gate_z_loss: 6.169954062}
  5: {loss: 5.444908142, lr: 0.00167997, grad_norm: 2.771644831, param_norm: 38.97514536, tokens: 192, aux_loss: 3.198884249, expert0_tokens: 255, expert1_tokens: 191, expert2_tokens: 205, expert3_tokens: 135, expert4_tokens: 187, expert5_tokens: 221, expert6_tokens: 180, expert7_tokens: 162, gate_z_loss: 6.038464308}
  6: {loss: 5.431657314, lr: 0.00133914, grad_norm: 2.545686722, param_norm: 38.97392065, tokens: 192, aux_loss: 2.94978404, expert0_tokens: 279, expert1_tokens: 189, expert2_tokens: 195, expert3_tokens: 186, expert4_tokens: 194, expert5_tokens: 179, expert6_tokens: 152, expert7_tokens: 162, gate_z_loss: 5.896433353}
  7: {loss: 5.172180653, lr: 0.000960857, grad_norm: 2.503183365, param_norm: 38.973139809, tokens: 203, aux_loss: 2.792620182, expert0_tokens: 227, expert1_tokens: 193, expert2_tokens: 135, expert3_tokens: 141, expert4_tokens: 241, expert5_tokens: 213, expert6_tokens: 220, expert7_tokens: 166, gate_z_loss: 5.821203232}
  8: {loss: 5.468018055, lr: 0.000620034, grad_norm: 2.673695326, param_norm: 38.972268984, tokens: 195, aux_loss: 2.863052964, expert0_tokens: 296, expert1_tokens: 203, expert2_tokens: 199, expert3_tokens: 202, expert4_tokens: 178, expert5_tokens: 151, expert6_tokens: 195, expert7_tokens: 112, gate_z_loss: 5.799600601}
  9: {loss: 5.193290234, lr: 0.000384176, grad_norm: 2.383126497, param_norm: 38.971961718, tokens: 182, aux_loss: 2.40561533, expert0_tokens: 318, expert1_tokens: 222, expert2_tokens: 249, expert3_tokens: 174, expert4_tokens: 161, expert5_tokens: 173, expert6_tokens: 137, expert7_tokens: 102, gate_z_loss: 5.575226307}
  10: {loss: 5.198505402, lr: 0.0003, grad_norm: 2.624286175, param_norm: 38.971761756, tokens: 204, aux_loss: 2.525259614, expert0_tokens: 301, expert1_tokens: 255, expert2_tokens: 198, expert3_tokens: 164, expert4_tokens: 172, expert5_tokens: 166, expert6_tokens: 149, expert7_tokens: 131, gate_z_loss: 5.65191555}
  11: {loss: 5.324746132, lr: 0.0003, grad_norm: 2.36861825, param_norm: 38.971523182, tokens: 177, aux_loss: 2.40775311, expert0_tokens: 337, expert1_tokens: 296, expert2_tokens: 233, expert3_tokens: 163, expert4_tokens: 132, expert5_tokens: 124, expert6_tokens: 145, expert7_tokens: 106, gate_z_loss: 5.596656561}
  12: {loss: 5.290956974, lr: 0.0003, grad_norm: 2.41948843, param_norm: 38.971278088, tokens: 199, aux_loss: 2.589903712, expert0_tokens: 298, expert1_tokens: 259, expert2_tokens: 189, expert3_tokens: 181, expert4_tokens: 178, expert5_tokens: 119, expert6_tokens: 187, expert7_tokens: 125, gate_z_loss: 5.708267927}
