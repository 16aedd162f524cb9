# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: qwen2
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-26
commit: b074a01f1d56-dirty
reference: acc_qwen2_single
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
  model_type: qwen2
  model_name_or_path: ''
  initializer_range: '0.08'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'False'
  whole_vocabulary: 'True'
  padded_rows: 'True'
  loader_samples: '57'
  max_seq_len: '32'
  global_batch_size: '12'
  max_lr: '0.002'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '10'
  lr_decay_style: paddle_cosine
  weight_decay: '0.1'
  grad_clip: '1.6'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  use_amp: 'False'
  seed: '1234'
facts:
  data_digest: sha256:fb3b5c9adc6f9757
  weights_digest: sha256:3b66358fd2bc8bb7
  model_parameters: '87616'
limits:
  acc_qwen2_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_qwen2_tp_sharding: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_qwen2_dp_sharding: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_qwen2_pp_sharding: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_qwen2_sharding2: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_qwen2_sharding3: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 5.515388489, lr: 0.0003, grad_norm: 1.759004474, param_norm: 29.712299727, tokens: 294, loss_shard0of2: 5.516012192, loss_shard1of2: 5.514711857, tokens_shard0of2: 153, tokens_shard1of2: 141}
  2: {loss: 5.501006126, lr: 0.000866667, grad_norm: 2.196618557, param_norm: 29.708220018, tokens: 284, loss_shard0of2: 5.422093868, loss_shard1of2: 5.590598583, tokens_shard0of2: 151, tokens_shard1of2: 133}
  3: {loss: 5.394350529, lr: 0.00143333, grad_norm: 2.03415823, param_norm: 29.703192449, tokens: 287, loss_shard0of2: 5.39030838, loss_shard1of2: 5.398535728, tokens_shard0of2: 146, tokens_shard1of2: 141}
  4: {loss: 5.431086063, lr: 0.002, grad_norm: 1.857125878, param_norm: 29.69696257, tokens: 295, loss_shard0of2: 5.468163013, loss_shard1of2: 5.392207623, tokens_shard0of2: 151, tokens_shard1of2: 144}
  5: {loss: 5.299999237, lr: 0.00191582, grad_norm: 2.228061914, param_norm: 29.693266059, tokens: 241, loss_shard0of2: 5.222407818, loss_shard1of2: 5.379545689, tokens_shard0of2: 122, tokens_shard1of2: 119}
  6: {loss: 5.033873558, lr: 0.00167997, grad_norm: 1.514005184, param_norm: 29.694434852, tokens: 288, loss_shard0of2: 5.080969334, loss_shard1of2: 4.985451221, tokens_shard0of2: 146, tokens_shard1of2: 142}
  7: {loss: 4.796198368, lr: 0.00133914, grad_norm: 1.53542912, param_norm: 29.698204587, tokens: 307, loss_shard0of2: 4.659160614, loss_shard1of2: 4.937774181, tokens_shard0of2: 156, tokens_shard1of2: 151}
  8: {loss: 4.754440308, lr: 0.000960857, grad_norm: 1.714221358, param_norm: 29.701959054, tokens: 273, loss_shard0of2: 4.789889336, loss_shard1of2: 4.716014862, tokens_shard0of2: 142, tokens_shard1of2: 131}
  9: {loss: 4.714662552, lr: 0.000620034, grad_norm: 1.583914518, param_norm: 29.704991997, tokens: 290, loss_shard0of2: 4.64477253, loss_shard1of2: 4.778999329, tokens_shard0of2: 139, tokens_shard1of2: 151}
  10: {loss: 4.875020981, lr: 0.000384176, grad_norm: 1.703249335, param_norm: 29.707105093, tokens: 243, loss_shard0of2: 4.953105927, loss_shard1of2: 4.800084114, tokens_shard0of2: 119, tokens_shard1of2: 124}
  11: {loss: 4.627528667, lr: 0.0003, grad_norm: 1.563341618, param_norm: 29.709043369, tokens: 295, loss_shard0of2: 4.678236485, loss_shard1of2: 4.575778961, tokens_shard0of2: 149, tokens_shard1of2: 146}
  12: {loss: 4.648461342, lr: 0.000384176, grad_norm: 1.404672742, param_norm: 29.711694686, tokens: 279, loss_shard0of2: 4.766935825, loss_shard1of2: 4.518405914, tokens_shard0of2: 146, tokens_shard1of2: 133}
