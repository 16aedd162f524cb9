# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: vha
platform: cpu
revision: 2
reason: Give the core tasks the strong recipe
date: 2026-12-31
reference: acc_vha_single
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
  model_type: vha
  model_name_or_path: ''
  model_options: ''
  initializer_range: '0.08'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'False'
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
  weight_decay: '0.0'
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
  data_digest: sha256:90cd966ab142cd68
  weights_digest: sha256:8f6cba6caf8f5d60
  model_parameters: '149440'
limits:
  acc_vha_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, vha_grad_norm: {rtol: 0.0001}}
  models+recipe=vha+accumulate=twice: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, vha_grad_norm: {rtol: 0.0001}}
  acc_vha_dp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, vha_grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 0}}
steps:
  1: {loss: 7.126525879, lr: 0.000925926, grad_norm: 0.950755894, param_norm: 36.189934423, tokens: 512, vha_grad_norm: 0.015341993, loss_shard0of2: 7.09825325, loss_shard1of2: 7.154797554, tokens_shard0of2: 256, tokens_shard1of2: 256}
  2: {loss: 7.098231792, lr: 0.00185185, grad_norm: 1.020643115, param_norm: 36.181294638, tokens: 512, vha_grad_norm: 0.015654952, loss_shard0of2: 7.010852814, loss_shard1of2: 7.185611725, tokens_shard0of2: 256, tokens_shard1of2: 256}
  3: {loss: 7.073951244, lr: 0.00277778, grad_norm: 0.973785877, param_norm: 36.176060041, tokens: 512, vha_grad_norm: 0.010036692, loss_shard0of2: 7.065366745, loss_shard1of2: 7.082535267, tokens_shard0of2: 256, tokens_shard1of2: 256}
  4: {loss: 7.017044067, lr: 0.0037037, grad_norm: 0.848494947, param_norm: 36.179807887, tokens: 512, vha_grad_norm: 0.008627003, loss_shard0of2: 7.036897659, loss_shard1of2: 6.997190475, tokens_shard0of2: 256, tokens_shard1of2: 256}
  5: {loss: 7.019702911, lr: 0.00462963, grad_norm: 0.718516052, param_norm: 36.194163528, tokens: 512, vha_grad_norm: 0.009025725, loss_shard0of2: 6.982784748, loss_shard1of2: 7.056620598, tokens_shard0of2: 256, tokens_shard1of2: 256}
  6: {loss: 7.028913975, lr: 0.00497375, grad_norm: 0.774894178, param_norm: 36.217795553, tokens: 512, vha_grad_norm: 0.010235211, loss_shard0of2: 7.080164909, loss_shard1of2: 6.97766304, tokens_shard0of2: 256, tokens_shard1of2: 256}
  7: {loss: 6.931257248, lr: 0.00481547, grad_norm: 0.847934961, param_norm: 36.245550119, tokens: 512, vha_grad_norm: 0.011682593, loss_shard0of2: 6.914134502, loss_shard1of2: 6.94838047, tokens_shard0of2: 256, tokens_shard1of2: 256}
  8: {loss: 7.024491787, lr: 0.00452326, grad_norm: 0.94509244, param_norm: 36.270643223, tokens: 512, vha_grad_norm: 0.015092753, loss_shard0of2: 7.046663284, loss_shard1of2: 7.002320766, tokens_shard0of2: 256, tokens_shard1of2: 256}
  9: {loss: 6.86388731, lr: 0.0041152, grad_norm: 1.076036572, param_norm: 36.295435631, tokens: 512, vha_grad_norm: 0.012739664, loss_shard0of2: 6.936690807, loss_shard1of2: 6.791083813, tokens_shard0of2: 256, tokens_shard1of2: 256}
  10: {loss: 6.842651367, lr: 0.00361652, grad_norm: 0.950890183, param_norm: 36.317097861, tokens: 512, vha_grad_norm: 0.015113821, loss_shard0of2: 6.904091835, loss_shard1of2: 6.781209946, tokens_shard0of2: 256, tokens_shard1of2: 256}
  11: {loss: 6.790416718, lr: 0.00305807, grad_norm: 0.997974098, param_norm: 36.334141853, tokens: 512, vha_grad_norm: 0.016648233, loss_shard0of2: 6.756409645, loss_shard1of2: 6.824422359, tokens_shard0of2: 256, tokens_shard1of2: 256}
  12: {loss: 6.707167625, lr: 0.00247438, grad_norm: 0.954679906, param_norm: 36.346643661, tokens: 512, vha_grad_norm: 0.018290904, loss_shard0of2: 6.671602249, loss_shard1of2: 6.742733479, tokens_shard0of2: 256, tokens_shard1of2: 256}
  13: {loss: 6.762863159, lr: 0.00190156, grad_norm: 1.032998443, param_norm: 36.355649101, tokens: 512, vha_grad_norm: 0.019617102, loss_shard0of2: 6.731262207, loss_shard1of2: 6.794464111, tokens_shard0of2: 256, tokens_shard1of2: 256}
  14: {loss: 6.659415245, lr: 0.00137502, grad_norm: 1.13914597, param_norm: 36.361763075, tokens: 512, vha_grad_norm: 0.019845785, loss_shard0of2: 6.611782074, loss_shard1of2: 6.707048416, tokens_shard0of2: 256, tokens_shard1of2: 256}
  15: {loss: 6.609603405, lr: 0.000927328, grad_norm: 1.047715783, param_norm: 36.365806482, tokens: 512, vha_grad_norm: 0.021576308, loss_shard0of2: 6.643849373, loss_shard1of2: 6.575357437, tokens_shard0of2: 256, tokens_shard1of2: 256}
  16: {loss: 6.648547173, lr: 0.000586179, grad_norm: 0.96022886, param_norm: 36.367894069, tokens: 512, vha_grad_norm: 0.019487297, loss_shard0of2: 6.684950352, loss_shard1of2: 6.612144947, tokens_shard0of2: 256, tokens_shard1of2: 256}
  17: {loss: 6.633204937, lr: 0.000372668, grad_norm: 1.030264616, param_norm: 36.36889461, tokens: 512, vha_grad_norm: 0.019050467, loss_shard0of2: 6.643082142, loss_shard1of2: 6.623327732, tokens_shard0of2: 256, tokens_shard1of2: 256}
  18: {loss: 6.682679653, lr: 0.0003, grad_norm: 0.957874358, param_norm: 36.369502053, tokens: 512, vha_grad_norm: 0.017732785, loss_shard0of2: 6.712483406, loss_shard1of2: 6.6528759, tokens_shard0of2: 256, tokens_shard1of2: 256}
  19: {loss: 6.676045418, lr: 0.0003, grad_norm: 1.159516811, param_norm: 36.370043817, tokens: 512, vha_grad_norm: 0.018962283, loss_shard0of2: 6.622749329, loss_shard1of2: 6.729342461, tokens_shard0of2: 256, tokens_shard1of2: 256}
  20: {loss: 6.594129562, lr: 0.0003, grad_norm: 1.007023335, param_norm: 36.370548523, tokens: 512, vha_grad_norm: 0.018744758, loss_shard0of2: 6.566144466, loss_shard1of2: 6.622115135, tokens_shard0of2: 256, tokens_shard1of2: 256}
