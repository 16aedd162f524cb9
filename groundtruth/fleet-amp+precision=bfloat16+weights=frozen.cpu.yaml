# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: fleet-amp+precision=bfloat16+weights=frozen
platform: cpu
revision: 1
reason: The irregular model shares its weights and trains six steps
date: 2026-12-31
commit: 7b09cd3e4659-dirty
reference: fleet-amp+precision=bfloat16+weights=frozen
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
  recipe_edition: '2'
  model_type: irregular
  model_name_or_path: ''
  model_options: '{"shared": true, "frozen": true}'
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
  fleet-amp+precision=bfloat16+weights=frozen: {loss: {atol: 0.02}, held_out_loss: {atol: 0.02}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.04}, param_norm: {rtol: 0.0004}, tokens: {atol: 0}}
  fleet-amp+precision=bfloat16+weights=frozen+recompute=reentrant+checkpoint=own+accumulate=twice: {loss: {atol: 0.02}, held_out_loss: {atol: 0.02}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.04}, param_norm: {rtol: 0.0004}, tokens: {atol: 0}}
  fleet-amp+layout=tp_sp+precision=bfloat16+weights=frozen+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 0.02}, held_out_loss: {atol: 0.02}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.04}, param_norm: {rtol: 0.0004}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet-amp+layout=sharding1+precision=bfloat16+weights=frozen+recompute=reentrant+optimizer=main_grad+accumulate=twice: {loss: {atol: 0.02}, held_out_loss: {atol: 0.02}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.04}, param_norm: {rtol: 0.0004}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet-amp+layout=sharding1+precision=bfloat16+weights=frozen+recompute=reentrant+checkpoint=sharded+optimizer=main_grad: {loss: {atol: 0.02}, held_out_loss: {atol: 0.02}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.04}, param_norm: {rtol: 0.0004}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet-amp+layout=v2+precision=bfloat16+weights=frozen+recompute=reentrant+optimizer=main_grad: {loss: {atol: 0.02}, held_out_loss: {atol: 0.02}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.04}, param_norm: {rtol: 0.0004}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet-amp+layout=stage3+precision=bfloat16+weights=frozen+recompute=reentrant+accumulate=twice: {loss: {atol: 0.02}, held_out_loss: {atol: 0.02}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.04}, param_norm: {rtol: 0.0004}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet-amp+layout=pp+precision=bfloat16+weights=frozen+checkpoint=own+accumulate=twice: {loss: {atol: 0.02}, held_out_loss: {atol: 0.02}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.04}, param_norm: {rtol: 0.0004}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.386604786, held_out_loss: 3.922868729, lr: 0.00277778, grad_norm: 3.010398626, param_norm: 16.423344971, tokens: 152}
  2: {loss: 4.23406601, held_out_loss: 3.628671408, lr: 0.00497375, grad_norm: 2.270737648, param_norm: 16.407907504, tokens: 143}
  3: {loss: 3.853684664, held_out_loss: 3.540538073, lr: 0.0041152, grad_norm: 2.046338081, param_norm: 16.406778528, tokens: 139}
  4: {loss: 3.659029007, held_out_loss: 3.529366493, lr: 0.00247438, grad_norm: 2.567829847, param_norm: 16.404564661, tokens: 50}
  5: {loss: 3.520834208, held_out_loss: 3.52751708, lr: 0.000927328, grad_norm: 1.551209211, param_norm: 16.404934216, tokens: 143}
  6: {loss: 3.674942493, held_out_loss: 3.517490149, lr: 0.0003, grad_norm: 2.436698675, param_norm: 16.405165139, tokens: 156}
