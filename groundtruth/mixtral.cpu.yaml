# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: mixtral
platform: cpu
revision: 1
reason: First truth, on the corrections under which the gradients task holds
date: 2026-12-26
commit: 962471c8cd73-dirty
reference: acc_mixtral_single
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
  intermediate_size: '32'
  max_position_embeddings: '32'
  model_type: mixtral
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
  grad_clip: '2.0'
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
  weights_digest: sha256:171b65873209b86e
  model_parameters: '149824'
limits:
  acc_mixtral_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, aux_loss: {atol: 5.0e-06}, expert0_tokens: {atol: 0}, expert1_tokens: {atol: 0}, expert2_tokens: {atol: 0}, expert3_tokens: {atol: 0}, expert4_tokens: {atol: 0}, expert5_tokens: {atol: 0}, expert6_tokens: {atol: 0}, expert7_tokens: {atol: 0}}
  acc_mixtral_dp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, aux_loss: {atol: 5.0e-06}, expert0_tokens: {atol: 0}, expert1_tokens: {atol: 0}, expert2_tokens: {atol: 0}, expert3_tokens: {atol: 0}, expert4_tokens: {atol: 0}, expert5_tokens: {atol: 0}, expert6_tokens: {atol: 0}, expert7_tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
steps:
  1: {loss: 5.691265212, lr: 0.000666667, grad_norm: 1.943595886, param_norm: 35.737580714, tokens: 189, aux_loss: 2.249424934, expert0_tokens: 165, expert1_tokens: 96, expert2_tokens: 127, expert3_tokens: 104, expert4_tokens: 287, expert5_tokens: 145, expert6_tokens: 46, expert7_tokens: 54, loss_shard0of2: 5.660939217, loss_shard1of2: 5.722569466, tokens_shard0of2: 96, tokens_shard1of2: 93}
  2: {loss: 5.77703841, lr: 0.00133333, grad_norm: 2.486833096, param_norm: 35.73244679, tokens: 174, aux_loss: 2.350173831, expert0_tokens: 110, expert1_tokens: 78, expert2_tokens: 111, expert3_tokens: 188, expert4_tokens: 327, expert5_tokens: 103, expert6_tokens: 58, expert7_tokens: 49, loss_shard0of2: 5.834492683, loss_shard1of2: 5.723414421, tokens_shard0of2: 84, tokens_shard1of2: 90}
  3: {loss: 5.773537877, lr: 0.002, grad_norm: 2.254663706, param_norm: 35.725398022, tokens: 202, aux_loss: 2.171721697, expert0_tokens: 95, expert1_tokens: 85, expert2_tokens: 126, expert3_tokens: 146, expert4_tokens: 251, expert5_tokens: 98, expert6_tokens: 78, expert7_tokens: 145, loss_shard0of2: 5.765089512, loss_shard1of2: 5.780191898, tokens_shard0of2: 89, tokens_shard1of2: 113}
  4: {loss: 5.614024184, lr: 0.00191582, grad_norm: 1.822468758, param_norm: 35.721893604, tokens: 199, aux_loss: 2.108099222, expert0_tokens: 117, expert1_tokens: 138, expert2_tokens: 152, expert3_tokens: 135, expert4_tokens: 215, expert5_tokens: 115, expert6_tokens: 102, expert7_tokens: 50, loss_shard0of2: 5.707323551, loss_shard1of2: 5.513921738, tokens_shard0of2: 103, tokens_shard1of2: 96}
  5: {loss: 5.650673434, lr: 0.00167997, grad_norm: 1.714849234, param_norm: 35.720266735, tokens: 192, aux_loss: 2.131420374, expert0_tokens: 125, expert1_tokens: 117, expert2_tokens: 152, expert3_tokens: 44, expert4_tokens: 147, expert5_tokens: 198, expert6_tokens: 154, expert7_tokens: 87, loss_shard0of2: 5.695730686, loss_shard1of2: 5.607455254, tokens_shard0of2: 94, tokens_shard1of2: 98}
  6: {loss: 5.697163254, lr: 0.00133914, grad_norm: 2.199729919, param_norm: 35.718834883, tokens: 192, aux_loss: 2.054327965, expert0_tokens: 138, expert1_tokens: 114, expert2_tokens: 134, expert3_tokens: 127, expert4_tokens: 130, expert5_tokens: 167, expert6_tokens: 137, expert7_tokens: 77, loss_shard0of2: 5.768862724, loss_shard1of2: 5.615903854, tokens_shard0of2: 102, tokens_shard1of2: 90}
  7: {loss: 5.614379704, lr: 0.000960857, grad_norm: 1.843833804, param_norm: 35.717695833, tokens: 203, aux_loss: 2.124056578, expert0_tokens: 104, expert1_tokens: 139, expert2_tokens: 164, expert3_tokens: 153, expert4_tokens: 154, expert5_tokens: 113, expert6_tokens: 138, expert7_tokens: 59, loss_shard0of2: 5.70390749, loss_shard1of2: 5.53405571, tokens_shard0of2: 96, tokens_shard1of2: 107}
  8: {loss: 5.545473319, lr: 0.000620034, grad_norm: 1.96455121, param_norm: 35.716763595, tokens: 195, aux_loss: 2.110989451, expert0_tokens: 122, expert1_tokens: 117, expert2_tokens: 125, expert3_tokens: 129, expert4_tokens: 143, expert5_tokens: 172, expert6_tokens: 104, expert7_tokens: 112, loss_shard0of2: 5.495923519, loss_shard1of2: 5.591588974, tokens_shard0of2: 94, tokens_shard1of2: 101}
  9: {loss: 5.552724144, lr: 0.000384176, grad_norm: 1.872707486, param_norm: 35.716187928, tokens: 182, aux_loss: 2.096068859, expert0_tokens: 185, expert1_tokens: 143, expert2_tokens: 161, expert3_tokens: 87, expert4_tokens: 99, expert5_tokens: 145, expert6_tokens: 93, expert7_tokens: 111, loss_shard0of2: 5.517820358, loss_shard1of2: 5.592555523, tokens_shard0of2: 97, tokens_shard1of2: 85}
  10: {loss: 5.599263972, lr: 0.0003, grad_norm: 2.132596731, param_norm: 35.715589569, tokens: 204, aux_loss: 2.212585449, expert0_tokens: 118, expert1_tokens: 130, expert2_tokens: 129, expert3_tokens: 132, expert4_tokens: 164, expert5_tokens: 100, expert6_tokens: 123, expert7_tokens: 128, loss_shard0of2: 5.491038799, loss_shard1of2: 5.716323853, tokens_shard0of2: 106, tokens_shard1of2: 98}
  11: {loss: 5.598055452, lr: 0.0003, grad_norm: 1.975408435, param_norm: 35.714805999, tokens: 177, aux_loss: 2.169181466, expert0_tokens: 52, expert1_tokens: 151, expert2_tokens: 94, expert3_tokens: 143, expert4_tokens: 233, expert5_tokens: 157, expert6_tokens: 97, expert7_tokens: 97, loss_shard0of2: 5.608940601, loss_shard1of2: 5.585727692, tokens_shard0of2: 94, tokens_shard1of2: 83}
  12: {loss: 5.699042263, lr: 0.0003, grad_norm: 2.10406661, param_norm: 35.71383881, tokens: 199, aux_loss: 2.097418189, expert0_tokens: 182, expert1_tokens: 93, expert2_tokens: 120, expert3_tokens: 89, expert4_tokens: 177, expert5_tokens: 118, expert6_tokens: 107, expert7_tokens: 138, loss_shard0of2: 5.599969387, loss_shard1of2: 5.784226418, tokens_shard0of2: 92, tokens_shard1of2: 107}
