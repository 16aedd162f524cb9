# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: context
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-26
commit: d7e1a3a62e97
reference: acc_context_single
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
  max_position_embeddings: '24'
  model_type: llama
  model_name_or_path: ''
  model_options: '{"fuse_attention_ffn": true, "rope_scaling_type": "linear", "rope_scaling_factor": 2}'
  initializer_range: '0.08'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'True'
  whole_vocabulary: 'True'
  loader_samples: '57'
  max_seq_len: '24'
  global_batch_size: '12'
  max_lr: '0.002'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '14'
  lr_decay_style: linear_to_zero
  weight_decay: '0.1'
  grad_clip: '2.2'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  use_amp: 'False'
  seed: '1234'
facts:
  data_digest: sha256:3536cf163c3e7067
  weights_digest: sha256:60f80602daabd1e5
  model_parameters: '87360'
limits:
  acc_context_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_context_segment: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_context_ring: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_segment_exchange: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 5.480084419, lr: 0.0005, grad_norm: 2.626238108, param_norm: 29.617917376, tokens: 117, loss_shard0of2: 5.440699577, loss_shard1of2: 5.536699772, tokens_shard0of2: 69, tokens_shard1of2: 48}
  2: {loss: 5.484760761, lr: 0.001, grad_norm: 2.790990114, param_norm: 29.612433278, tokens: 169, loss_shard0of2: 5.428473473, loss_shard1of2: 5.525541306, tokens_shard0of2: 71, tokens_shard1of2: 98}
  3: {loss: 5.508914471, lr: 0.0015, grad_norm: 2.904273033, param_norm: 29.606305962, tokens: 137, loss_shard0of2: 5.422133923, loss_shard1of2: 5.552781105, tokens_shard0of2: 46, tokens_shard1of2: 91}
  4: {loss: 5.49373579, lr: 0.002, grad_norm: 2.235533714, param_norm: 29.600462356, tokens: 173, loss_shard0of2: 5.415639877, loss_shard1of2: 5.582438469, tokens_shard0of2: 92, tokens_shard1of2: 81}
  5: {loss: 4.881168365, lr: 0.0018, grad_norm: 1.896119356, param_norm: 29.601033106, tokens: 141, loss_shard0of2: 4.878813267, loss_shard1of2: 4.882766724, tokens_shard0of2: 57, tokens_shard1of2: 84}
  6: {loss: 4.74147892, lr: 0.0016, grad_norm: 2.166481495, param_norm: 29.605072753, tokens: 118, loss_shard0of2: 4.940516472, loss_shard1of2: 4.505582333, tokens_shard0of2: 64, tokens_shard1of2: 54}
  7: {loss: 4.781989098, lr: 0.0014, grad_norm: 2.689994097, param_norm: 29.610426151, tokens: 150, loss_shard0of2: 4.720574856, loss_shard1of2: 4.874110222, tokens_shard0of2: 90, tokens_shard1of2: 60}
  8: {loss: 5.025047779, lr: 0.0012, grad_norm: 2.026867151, param_norm: 29.615656088, tokens: 157, loss_shard0of2: 4.904001236, loss_shard1of2: 5.164333344, tokens_shard0of2: 84, tokens_shard1of2: 73}
  9: {loss: 4.370751381, lr: 0.001, grad_norm: 2.266565561, param_norm: 29.621977898, tokens: 113, loss_shard0of2: 4.354888916, loss_shard1of2: 4.395626545, tokens_shard0of2: 69, tokens_shard1of2: 44}
  10: {loss: 4.63444519, lr: 0.0008, grad_norm: 1.90036428, param_norm: 29.627436141, tokens: 142, loss_shard0of2: 4.702425957, loss_shard1of2: 4.568351746, tokens_shard0of2: 70, tokens_shard1of2: 72}
  11: {loss: 4.443697929, lr: 0.0006, grad_norm: 2.002880812, param_norm: 29.63209803, tokens: 151, loss_shard0of2: 4.383149147, loss_shard1of2: 4.508395195, tokens_shard0of2: 78, tokens_shard1of2: 73}
  12: {loss: 4.439409733, lr: 0.0004, grad_norm: 1.94343257, param_norm: 29.635298978, tokens: 142, loss_shard0of2: 4.572090149, loss_shard1of2: 4.306729317, tokens_shard0of2: 71, tokens_shard1of2: 71}
