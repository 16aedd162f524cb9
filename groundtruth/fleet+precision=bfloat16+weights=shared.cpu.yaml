# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: fleet+precision=bfloat16+weights=shared
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-31
reference: fleet+precision=bfloat16+weights=shared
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
  vocab_size: '50'
  hidden_size: '22'
  num_hidden_layers: '4'
  num_attention_heads: '2'
  intermediate_size: '34'
  max_position_embeddings: '8'
  recipe_edition: '1'
  model_type: irregular
  model_name_or_path: ''
  model_options: '{"shared": true}'
  initializer_range: '0.15'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'False'
  whole_vocabulary: 'True'
  padded_rows: 'True'
  loader_samples: '79'
  max_seq_len: '8'
  global_batch_size: '24'
  max_lr: '0.005'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '6'
  lr_decay_style: cosine
  weight_decay: '0.1'
  grad_clip: '2.3'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  dropout_seeds: ''
  use_amp: 'True'
  amp_level: O2
  amp_dtype: bfloat16
  scale_loss: '32768.0'
  incr_every_n_steps: '1000'
  decr_every_n_nan_or_inf: '1'
  overflow_steps: ()
  seed: '1234'
facts:
  data_digest: sha256:992209e01cc6eb3f
  weights_digest: sha256:69db2c34a7ac42a8
  model_parameters: '7990'
limits:
  fleet+precision=bfloat16+weights=shared: {loss: {atol: 0.02}, held_out_loss: {atol: 0.02}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.04}, param_norm: {rtol: 0.0004}, tokens: {atol: 0}}
steps:
  1: {loss: 4.386604786, held_out_loss: 3.861791849, lr: 0.00277778, grad_norm: 3.25, param_norm: 16.420101293, tokens: 152}
  2: {loss: 4.195329666, held_out_loss: 3.568975449, lr: 0.00497375, grad_norm: 2.39791584, param_norm: 16.399113694, tokens: 143}
  3: {loss: 3.771085739, held_out_loss: 3.496607065, lr: 0.0041152, grad_norm: 2.106537342, param_norm: 16.396028608, tokens: 139}
  4: {loss: 3.5406394, held_out_loss: 3.49583745, lr: 0.00247438, grad_norm: 2.692582369, param_norm: 16.395647298, tokens: 50}
  5: {loss: 3.398956299, held_out_loss: 3.487834692, lr: 0.000927328, grad_norm: 1.767766953, param_norm: 16.396974369, tokens: 143}
  6: {loss: 3.586784601, held_out_loss: 3.472789526, lr: 0.0003, grad_norm: 2.872281313, param_norm: 16.397422843, tokens: 156}
  7: {loss: 3.430493832, held_out_loss: 3.456058264, lr: 0.0003, grad_norm: 1.928406119, param_norm: 16.397936605, tokens: 141}
