# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: gpt
platform: cpu
revision: 2
reason: Give the core tasks the strong recipe
date: 2026-12-31
reference: acc_single_dygraph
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
  data_digest: sha256:90cd966ab142cd68
  weights_digest: sha256:ac7e1b290735f136
  model_parameters: '168192'
limits:
  acc_single_dygraph: {loss: {atol: 1.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_single_static: {loss: {atol: 1.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_dp_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_dp_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_sharding_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_mp_static: {loss: {atol: 2.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_resume_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_recompute_core_attn: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_recompute_full_attn: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_defect_recompute_full: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  models+layout=dp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  models+layout=dp+recompute=full_attn: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_mp_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  models+layout=tp+recompute=core_attn: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_mp_sp_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_pp_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_pipeline_tied_norm: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  models+layout=pp+recompute=full: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_sharding1_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_sharding2_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  models+layout=stage2+recompute=full_attn: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_sharding3_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_defect_stage3_weight_decay: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_auto_dp_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_auto_mp_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_tuner_train: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_resume_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_resume_dygraph_to_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_fleet_dp_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_fleet_sharding_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_fleet_mp_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_static_mp_norm: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_tensor_parallel_norm: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_vocabulary_mp_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_vocabulary_split_loss: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_vocabulary_mp_overlap: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_vocabulary_sp_overlap: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_hybrid_dp_mp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_hybrid_tp_pp_sp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 7.167796135, lr: 0.000925926, grad_norm: 1.014981627, param_norm: 37.415481325, tokens: 512, loss_shard0of2: 7.15486908, loss_shard1of2: 7.180722713, tokens_shard0of2: 256, tokens_shard1of2: 256}
  2: {loss: 7.114638329, lr: 0.00185185, grad_norm: 1.094116569, param_norm: 37.402155125, tokens: 512, loss_shard0of2: 7.050997734, loss_shard1of2: 7.178277969, tokens_shard0of2: 256, tokens_shard1of2: 256}
  3: {loss: 7.069727898, lr: 0.00277778, grad_norm: 0.983700335, param_norm: 37.389782874, tokens: 512, loss_shard0of2: 7.081249237, loss_shard1of2: 7.058206558, tokens_shard0of2: 256, tokens_shard1of2: 256}
  4: {loss: 7.062372684, lr: 0.0037037, grad_norm: 0.890664458, param_norm: 37.384191672, tokens: 512, loss_shard0of2: 7.056851387, loss_shard1of2: 7.067893505, tokens_shard0of2: 256, tokens_shard1of2: 256}
  5: {loss: 7.008958817, lr: 0.00462963, grad_norm: 0.751197815, param_norm: 37.389124275, tokens: 512, loss_shard0of2: 6.998438358, loss_shard1of2: 7.019478798, tokens_shard0of2: 256, tokens_shard1of2: 256}
  6: {loss: 7.029883862, lr: 0.00497375, grad_norm: 0.733106911, param_norm: 37.401505711, tokens: 512, loss_shard0of2: 7.051188469, loss_shard1of2: 7.008579254, tokens_shard0of2: 256, tokens_shard1of2: 256}
  7: {loss: 7.000204563, lr: 0.00481547, grad_norm: 0.736784637, param_norm: 37.416276848, tokens: 512, loss_shard0of2: 7.013994694, loss_shard1of2: 6.986414433, tokens_shard0of2: 256, tokens_shard1of2: 256}
  8: {loss: 6.992585182, lr: 0.00452326, grad_norm: 0.686011195, param_norm: 37.435259006, tokens: 512, loss_shard0of2: 7.037116051, loss_shard1of2: 6.948055267, tokens_shard0of2: 256, tokens_shard1of2: 256}
  9: {loss: 6.909896851, lr: 0.0041152, grad_norm: 0.930659235, param_norm: 37.455034534, tokens: 512, loss_shard0of2: 6.957489491, loss_shard1of2: 6.862303734, tokens_shard0of2: 256, tokens_shard1of2: 256}
  10: {loss: 6.904824257, lr: 0.00361652, grad_norm: 0.837767124, param_norm: 37.470308376, tokens: 512, loss_shard0of2: 6.929138184, loss_shard1of2: 6.880509377, tokens_shard0of2: 256, tokens_shard1of2: 256}
  11: {loss: 6.843188286, lr: 0.00305807, grad_norm: 0.856867671, param_norm: 37.48150082, tokens: 512, loss_shard0of2: 6.823026657, loss_shard1of2: 6.863349438, tokens_shard0of2: 256, tokens_shard1of2: 256}
  12: {loss: 6.793488503, lr: 0.00247438, grad_norm: 1.056162834, param_norm: 37.488167677, tokens: 512, loss_shard0of2: 6.798095226, loss_shard1of2: 6.788881302, tokens_shard0of2: 256, tokens_shard1of2: 256}
  13: {loss: 6.760610104, lr: 0.00190156, grad_norm: 1.10255146, param_norm: 37.492330347, tokens: 512, loss_shard0of2: 6.777908325, loss_shard1of2: 6.743311405, tokens_shard0of2: 256, tokens_shard1of2: 256}
  14: {loss: 6.682125092, lr: 0.00137502, grad_norm: 1.064868927, param_norm: 37.494214811, tokens: 512, loss_shard0of2: 6.684807777, loss_shard1of2: 6.679442406, tokens_shard0of2: 256, tokens_shard1of2: 256}
  15: {loss: 6.657049179, lr: 0.000927328, grad_norm: 0.952166796, param_norm: 37.495014741, tokens: 512, loss_shard0of2: 6.69535923, loss_shard1of2: 6.618739128, tokens_shard0of2: 256, tokens_shard1of2: 256}
  16: {loss: 6.663680077, lr: 0.000586179, grad_norm: 1.019477487, param_norm: 37.4953498, tokens: 512, loss_shard0of2: 6.662677288, loss_shard1of2: 6.664683342, tokens_shard0of2: 256, tokens_shard1of2: 256}
  17: {loss: 6.677793503, lr: 0.000372668, grad_norm: 1.182057738, param_norm: 37.495055102, tokens: 512, loss_shard0of2: 6.666548729, loss_shard1of2: 6.689038754, tokens_shard0of2: 256, tokens_shard1of2: 256}
  18: {loss: 6.71981144, lr: 0.0003, grad_norm: 1.077569246, param_norm: 37.494663719, tokens: 512, loss_shard0of2: 6.690424919, loss_shard1of2: 6.749198437, tokens_shard0of2: 256, tokens_shard1of2: 256}
  19: {loss: 6.720886707, lr: 0.0003, grad_norm: 1.021645427, param_norm: 37.494057755, tokens: 512, loss_shard0of2: 6.663218498, loss_shard1of2: 6.77855444, tokens_shard0of2: 256, tokens_shard1of2: 256}
  20: {loss: 6.640169621, lr: 0.0003, grad_norm: 0.96977967, param_norm: 37.493536751, tokens: 512, loss_shard0of2: 6.602614403, loss_shard1of2: 6.677724838, tokens_shard0of2: 256, tokens_shard1of2: 256}
