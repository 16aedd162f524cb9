# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: dropout_mp
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-26
commit: d7e1a3a62e97
reference: acc_dropout_mp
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
  intermediate_size: '256'
  max_position_embeddings: '32'
  model_type: gpt
  model_name_or_path: ''
  model_options: '{"fuse_attention_qkv": true, "scale_qk_coeff": 2.0}'
  initializer_range: '0.08'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'False'
  whole_vocabulary: 'True'
  max_seq_len: '32'
  global_batch_size: '8'
  max_lr: '0.002'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '10'
  lr_decay_style: paddle_polynomial
  weight_decay: '0.1'
  grad_clip: '1.4'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.1'
  attention_probs_dropout_prob: '0.2'
  dropout_seeds: paddle
  use_amp: 'False'
  seed: '1234'
facts:
  data_digest: sha256:56eed802264a494b
  weights_digest: sha256:56854a0cede23527
  model_parameters: '114944'
limits:
  acc_dropout_mp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_dropout_mp_recompute: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 5.565361023, lr: 0.0003, grad_norm: 1.553390741, param_norm: 32.519673585, tokens: 256}
  2: {loss: 5.365659237, lr: 0.000866667, grad_norm: 1.604379535, param_norm: 32.517449118, tokens: 256}
  3: {loss: 5.464233398, lr: 0.00143333, grad_norm: 1.672143102, param_norm: 32.514169056, tokens: 256}
  4: {loss: 5.475904465, lr: 0.002, grad_norm: 1.43279779, param_norm: 32.510432846, tokens: 256}
  5: {loss: 5.454202175, lr: 0.00154898, grad_norm: 1.358783603, param_norm: 32.508014241, tokens: 256}
  6: {loss: 5.490582943, lr: 0.00116735, grad_norm: 1.381744742, param_norm: 32.506028409, tokens: 256}
  7: {loss: 5.396249771, lr: 0.000855102, grad_norm: 1.330186009, param_norm: 32.504205772, tokens: 256}
  8: {loss: 5.379800797, lr: 0.000612245, grad_norm: 1.372347355, param_norm: 32.503024646, tokens: 256}
  9: {loss: 5.403390408, lr: 0.000438776, grad_norm: 1.273671746, param_norm: 32.502068854, tokens: 256}
  10: {loss: 5.355861664, lr: 0.000334694, grad_norm: 1.408653617, param_norm: 32.501413835, tokens: 256}
  11: {loss: 5.44725275, lr: 0.0003, grad_norm: 1.311464548, param_norm: 32.500656333, tokens: 256}
  12: {loss: 5.498782158, lr: 0.0003, grad_norm: 1.245255828, param_norm: 32.499743469, tokens: 256}
