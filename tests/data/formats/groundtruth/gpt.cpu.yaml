# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: gpt
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-25
commit: 945a83a72780
reference: acc_single_dygraph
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
  model_type: gpt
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
  weight_decay: '0.1'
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
  weights_digest: sha256:4d7253714630475d
  model_parameters: '168192'
limits:
  acc_single_dygraph: {loss: {atol: 1.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_single_static: {loss: {atol: 1.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_dp_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_dp_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_sharding_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_mp_static: {loss: {atol: 2.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_mp_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_mp_sp_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_sharding1_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_sharding2_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_sharding3_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_pp_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_hybrid_tp_pp_sp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_hybrid_dp_mp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_fleet_dp_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_fleet_sharding_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_fleet_mp_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_auto_dp_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_auto_mp_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_tuner_train: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_recompute_core_attn: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_recompute_full_attn: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_resume_dygraph: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_resume_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_resume_dygraph_to_static: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_defect_pipeline_tied_norm: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_static_mp_norm: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_tensor_parallel_norm: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_stage3_weight_decay: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 0}}
  acc_defect_recompute_full: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
steps:
  1: {loss: 6.89942646, lr: 0.00025, grad_norm: 1.323205113, param_norm: 19.704698574, tokens: 512, loss_shard0of2: 6.896729946, loss_shard1of2: 6.902123451, tokens_shard0of2: 256, tokens_shard1of2: 256}
  2: {loss: 6.851484299, lr: 0.0005, grad_norm: 1.193435192, param_norm: 19.706004759, tokens: 512, loss_shard0of2: 6.845244408, loss_shard1of2: 6.85772419, tokens_shard0of2: 256, tokens_shard1of2: 256}
  3: {loss: 6.782259464, lr: 0.00075, grad_norm: 1.102515101, param_norm: 19.711497794, tokens: 512, loss_shard0of2: 6.786988735, loss_shard1of2: 6.777529716, tokens_shard0of2: 256, tokens_shard1of2: 256}
  4: {loss: 6.708586216, lr: 0.001, grad_norm: 0.925606251, param_norm: 19.722783331, tokens: 512, loss_shard0of2: 6.720215797, loss_shard1of2: 6.696956158, tokens_shard0of2: 256, tokens_shard1of2: 256}
  5: {loss: 6.633908749, lr: 0.000991353, grad_norm: 0.926937521, param_norm: 19.736659397, tokens: 512, loss_shard0of2: 6.639964581, loss_shard1of2: 6.627851963, tokens_shard0of2: 256, tokens_shard1of2: 256}
  6: {loss: 6.550098419, lr: 0.000965746, grad_norm: 0.972587526, param_norm: 19.752898962, tokens: 512, loss_shard0of2: 6.581598759, loss_shard1of2: 6.51859808, tokens_shard0of2: 256, tokens_shard1of2: 256}
  7: {loss: 6.513932228, lr: 0.000924161, grad_norm: 0.917890847, param_norm: 19.770930831, tokens: 512, loss_shard0of2: 6.515688419, loss_shard1of2: 6.512176514, tokens_shard0of2: 256, tokens_shard1of2: 256}
  8: {loss: 6.409520149, lr: 0.000868198, grad_norm: 0.896190882, param_norm: 19.790454463, tokens: 512, loss_shard0of2: 6.383621693, loss_shard1of2: 6.435418606, tokens_shard0of2: 256, tokens_shard1of2: 256}
  9: {loss: 6.373610973, lr: 0.000800007, grad_norm: 0.809825063, param_norm: 19.810586649, tokens: 512, loss_shard0of2: 6.390027523, loss_shard1of2: 6.357194424, tokens_shard0of2: 256, tokens_shard1of2: 256}
  10: {loss: 6.29133606, lr: 0.000722208, grad_norm: 0.884498298, param_norm: 19.830600328, tokens: 512, loss_shard0of2: 6.25830555, loss_shard1of2: 6.324367046, tokens_shard0of2: 256, tokens_shard1of2: 256}
  11: {loss: 6.247171879, lr: 0.000637791, grad_norm: 0.873463809, param_norm: 19.849466431, tokens: 512, loss_shard0of2: 6.211549759, loss_shard1of2: 6.282793999, tokens_shard0of2: 256, tokens_shard1of2: 256}
  12: {loss: 6.169928074, lr: 0.00055, grad_norm: 0.929906189, param_norm: 19.866309449, tokens: 512, loss_shard0of2: 6.125536919, loss_shard1of2: 6.214318752, tokens_shard0of2: 256, tokens_shard1of2: 256}
  13: {loss: 6.147406101, lr: 0.000462209, grad_norm: 0.845343232, param_norm: 19.880774336, tokens: 512, loss_shard0of2: 6.141746044, loss_shard1of2: 6.153065681, tokens_shard0of2: 256, tokens_shard1of2: 256}
  14: {loss: 6.074129105, lr: 0.000377792, grad_norm: 0.982216537, param_norm: 19.892542948, tokens: 512, loss_shard0of2: 6.090159416, loss_shard1of2: 6.058098793, tokens_shard0of2: 256, tokens_shard1of2: 256}
  15: {loss: 6.048053741, lr: 0.000299993, grad_norm: 0.942698777, param_norm: 19.901844024, tokens: 512, loss_shard0of2: 6.028809071, loss_shard1of2: 6.067298889, tokens_shard0of2: 256, tokens_shard1of2: 256}
  16: {loss: 6.002707481, lr: 0.000231802, grad_norm: 1.01100421, param_norm: 19.909063468, tokens: 512, loss_shard0of2: 6.066004276, loss_shard1of2: 5.939411163, tokens_shard0of2: 256, tokens_shard1of2: 256}
  17: {loss: 5.996394157, lr: 0.000175839, grad_norm: 0.906758547, param_norm: 19.9145977, tokens: 512, loss_shard0of2: 6.026928902, loss_shard1of2: 5.965858936, tokens_shard0of2: 256, tokens_shard1of2: 256}
  18: {loss: 6.016923428, lr: 0.000134254, grad_norm: 0.988572598, param_norm: 19.918832982, tokens: 512, loss_shard0of2: 6.031024933, loss_shard1of2: 6.002821922, tokens_shard0of2: 256, tokens_shard1of2: 256}
  19: {loss: 6.025185585, lr: 0.000108647, grad_norm: 0.824669898, param_norm: 19.922300078, tokens: 512, loss_shard0of2: 5.980643272, loss_shard1of2: 6.069728374, tokens_shard0of2: 256, tokens_shard1of2: 256}
  20: {loss: 5.989084721, lr: 0.0001, grad_norm: 0.835358679, param_norm: 19.925496658, tokens: 512, loss_shard0of2: 6.068058968, loss_shard1of2: 5.91011095, tokens_shard0of2: 256, tokens_shard1of2: 256}
