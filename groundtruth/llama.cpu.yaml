# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: llama
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-26
commit: d7e1a3a62e97
reference: acc_llama_single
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
  num_hidden_layers: '6'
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
  grad_clip: '1.8'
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
  weights_digest: sha256:86c4e68308d9be82
  model_parameters: '210752'
limits:
  acc_llama_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_llama_dp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_llama_tp_sp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_llama_pp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_llama_tp_pp_sp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_llama_dp_pp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_llama_tp_sharding: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_llama_sharding_v2: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_llama_sharding2: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_llama_sharding3: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_interleaved_1f1b: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_interleaved_overlap: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_interleaved_fthenb: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_reshard_tp_to_sharding: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_reshard_sharding_to_tp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_reshard_v1_to_v2: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_sharding_v2_gradients: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_defect_llama_head_shards: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 5.455497742, lr: 0.0003, grad_norm: 2.245231867, param_norm: 46.669329174, tokens: 294, loss_shard0of2: 5.419952869, loss_shard1of2: 5.494067669, tokens_shard0of2: 153, tokens_shard1of2: 141}
  2: {loss: 5.599700928, lr: 0.000866667, grad_norm: 2.778442144, param_norm: 46.664701323, tokens: 284, loss_shard0of2: 5.563114166, loss_shard1of2: 5.641238689, tokens_shard0of2: 151, tokens_shard1of2: 133}
  3: {loss: 5.497708797, lr: 0.00143333, grad_norm: 2.693605661, param_norm: 46.660697636, tokens: 287, loss_shard0of2: 5.593014717, loss_shard1of2: 5.399022579, tokens_shard0of2: 146, tokens_shard1of2: 141}
  4: {loss: 5.493336201, lr: 0.002, grad_norm: 2.26665616, param_norm: 46.656660107, tokens: 295, loss_shard0of2: 5.428036213, loss_shard1of2: 5.561810017, tokens_shard0of2: 151, tokens_shard1of2: 144}
  5: {loss: 5.419592857, lr: 0.00191582, grad_norm: 2.407019854, param_norm: 46.654629134, tokens: 241, loss_shard0of2: 5.472099781, loss_shard1of2: 5.365760803, tokens_shard0of2: 122, tokens_shard1of2: 119}
  6: {loss: 4.980015278, lr: 0.00167997, grad_norm: 1.755474329, param_norm: 46.657037512, tokens: 288, loss_shard0of2: 5.101667404, loss_shard1of2: 4.8549366, tokens_shard0of2: 146, tokens_shard1of2: 142}
  7: {loss: 4.920558929, lr: 0.00133914, grad_norm: 1.570560813, param_norm: 46.661128478, tokens: 307, loss_shard0of2: 4.945832253, loss_shard1of2: 4.894448757, tokens_shard0of2: 156, tokens_shard1of2: 151}
  8: {loss: 4.904585838, lr: 0.000960857, grad_norm: 1.890601993, param_norm: 46.664637608, tokens: 273, loss_shard0of2: 4.977163315, loss_shard1of2: 4.825913906, tokens_shard0of2: 142, tokens_shard1of2: 131}
  9: {loss: 4.89880228, lr: 0.000620034, grad_norm: 1.736978531, param_norm: 46.667454822, tokens: 290, loss_shard0of2: 4.767045975, loss_shard1of2: 5.020088673, tokens_shard0of2: 139, tokens_shard1of2: 151}
  10: {loss: 4.966165543, lr: 0.000384176, grad_norm: 1.530364513, param_norm: 46.669348838, tokens: 243, loss_shard0of2: 4.944801331, loss_shard1of2: 4.98666811, tokens_shard0of2: 119, tokens_shard1of2: 124}
  11: {loss: 4.698976994, lr: 0.0003, grad_norm: 1.439808965, param_norm: 46.671078705, tokens: 295, loss_shard0of2: 4.811939716, loss_shard1of2: 4.583693504, tokens_shard0of2: 149, tokens_shard1of2: 146}
  12: {loss: 4.78585434, lr: 0.000384176, grad_norm: 1.380521774, param_norm: 46.67354995, tokens: 279, loss_shard0of2: 4.879663944, loss_shard1of2: 4.682876587, tokens_shard0of2: 146, tokens_shard1of2: 133}
