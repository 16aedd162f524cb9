# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: lora
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-26
commit: bf171fa05cfa-dirty
reference: acc_lora_single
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
  model_type: lora
  model_name_or_path: ''
  model_options: '{"fuse_attention_qkv": true, "rope_scaling_type": "ntk", "rope_scaling_factor": 2}'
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
  decay_steps: '14'
  lr_decay_style: cosine_wave
  weight_decay: '0.1'
  grad_clip: '0.55'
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
  weights_digest: sha256:742ad93bc8a9f81d
  model_parameters: '94784'
limits:
  acc_lora_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_lora_tp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_lora_tp_sp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 5.531123638, lr: 0.0005, grad_norm: 0.555498123, param_norm: 30.407833654, tokens: 294}
  2: {loss: 5.503014565, lr: 0.001, grad_norm: 0.556646287, param_norm: 30.407964976, tokens: 284}
  3: {loss: 5.554040909, lr: 0.0015, grad_norm: 0.535171151, param_norm: 30.407934272, tokens: 287}
  4: {loss: 5.493983746, lr: 0.002, grad_norm: 0.539859712, param_norm: 30.408139432, tokens: 295}
  5: {loss: 5.512472153, lr: 0.00180902, grad_norm: 0.656813741, param_norm: 30.40829402, tokens: 241}
  6: {loss: 5.46264267, lr: 0.00130902, grad_norm: 0.527562618, param_norm: 30.408642504, tokens: 288}
  7: {loss: 5.504034519, lr: 0.000690983, grad_norm: 0.566639125, param_norm: 30.408875525, tokens: 307}
  8: {loss: 5.4498806, lr: 0.000190983, grad_norm: 0.562732399, param_norm: 30.408975867, tokens: 273}
  9: {loss: 5.447858334, lr: 0, grad_norm: 0.565918922, param_norm: 30.408975867, tokens: 290}
  10: {loss: 5.418209076, lr: 0.000190983, grad_norm: 0.548377216, param_norm: 30.409084259, tokens: 243}
  11: {loss: 5.525495529, lr: 0.000690983, grad_norm: 0.551898122, param_norm: 30.409431141, tokens: 295}
  12: {loss: 5.453377247, lr: 0.00130902, grad_norm: 0.509641111, param_norm: 30.410364972, tokens: 279}
