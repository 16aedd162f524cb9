# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: dropout_sp
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-26
commit: d7e1a3a62e97
reference: acc_dropout_sp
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
  dropout_seeds: paddlenlp
  use_amp: 'False'
  seed: '1234'
facts:
  data_digest: sha256:56eed802264a494b
  weights_digest: sha256:56854a0cede23527
  model_parameters: '114944'
limits:
  acc_dropout_sp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 5.584350586, lr: 0.0003, grad_norm: 1.594398856, param_norm: 32.519737803, tokens: 256}
  2: {loss: 5.38722229, lr: 0.000866667, grad_norm: 1.622076273, param_norm: 32.516761655, tokens: 256}
  3: {loss: 5.44240284, lr: 0.00143333, grad_norm: 1.602722526, param_norm: 32.513219644, tokens: 256}
  4: {loss: 5.432637215, lr: 0.002, grad_norm: 1.402557611, param_norm: 32.509288526, tokens: 256}
  5: {loss: 5.461344719, lr: 0.00154898, grad_norm: 1.336148977, param_norm: 32.506392839, tokens: 256}
  6: {loss: 5.507511139, lr: 0.00116735, grad_norm: 1.446035743, param_norm: 32.504345964, tokens: 256}
  7: {loss: 5.40116024, lr: 0.000855102, grad_norm: 1.372964978, param_norm: 32.502658067, tokens: 256}
  8: {loss: 5.398595333, lr: 0.000612245, grad_norm: 1.369508624, param_norm: 32.501306038, tokens: 256}
  9: {loss: 5.458450317, lr: 0.000438776, grad_norm: 1.285635471, param_norm: 32.5002064, tokens: 256}
  10: {loss: 5.381855011, lr: 0.000334694, grad_norm: 1.424239993, param_norm: 32.499464191, tokens: 256}
  11: {loss: 5.40064621, lr: 0.0003, grad_norm: 1.341389179, param_norm: 32.498618915, tokens: 256}
  12: {loss: 5.449398994, lr: 0.0003, grad_norm: 1.238601685, param_norm: 32.497703041, tokens: 256}
