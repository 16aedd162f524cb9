# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: dropout
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-26
commit: d7e1a3a62e97
reference: acc_dropout_single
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
  acc_dropout_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_dropout_recompute_core_attn: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_dropout_recompute_full_attn: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_dropout_resume: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
steps:
  1: {loss: 5.60949707, lr: 0.0003, grad_norm: 1.562814116, param_norm: 32.519837457, tokens: 256}
  2: {loss: 5.416211605, lr: 0.000866667, grad_norm: 1.662796378, param_norm: 32.516424145, tokens: 256}
  3: {loss: 5.402474403, lr: 0.00143333, grad_norm: 1.682006121, param_norm: 32.512138969, tokens: 256}
  4: {loss: 5.43594265, lr: 0.002, grad_norm: 1.381230116, param_norm: 32.507518542, tokens: 256}
  5: {loss: 5.429491043, lr: 0.00154898, grad_norm: 1.34739387, param_norm: 32.504838695, tokens: 256}
  6: {loss: 5.490674973, lr: 0.00116735, grad_norm: 1.435345769, param_norm: 32.503064278, tokens: 256}
  7: {loss: 5.367190361, lr: 0.000855102, grad_norm: 1.3652668, param_norm: 32.501687553, tokens: 256}
  8: {loss: 5.39956665, lr: 0.000612245, grad_norm: 1.329383492, param_norm: 32.500374002, tokens: 256}
  9: {loss: 5.429074764, lr: 0.000438776, grad_norm: 1.238980532, param_norm: 32.499193497, tokens: 256}
  10: {loss: 5.392616272, lr: 0.000334694, grad_norm: 1.441137314, param_norm: 32.498289411, tokens: 256}
  11: {loss: 5.423207283, lr: 0.0003, grad_norm: 1.380925655, param_norm: 32.497394845, tokens: 256}
  12: {loss: 5.464297295, lr: 0.0003, grad_norm: 1.266091108, param_norm: 32.496460077, tokens: 256}
