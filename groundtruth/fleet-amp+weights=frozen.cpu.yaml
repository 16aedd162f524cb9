# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: fleet-amp+weights=frozen
platform: cpu
revision: 1
reason: The irregular model shares its weights and trains six steps
date: 2026-12-31
commit: 7b09cd3e4659-dirty
reference: fleet-amp+weights=frozen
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
  amp_dtype: float16
  scale_loss: '512.0'
  incr_every_n_steps: '2'
  decr_every_n_nan_or_inf: '2'
  overflow_steps: ('3', '4')
  seed: '1234'
facts:
  data_digest: sha256:992209e01cc6eb3f
  weights_digest: sha256:6db3bbf5a7c43f6c
  model_parameters: '7990'
printed:
  held_out_loss: {decimals: 9, digits: 10}
  grad_norm: {decimals: 9, digits: 10}
  param_norm: {decimals: 9, digits: 11}
limits:
  fleet-amp+weights=frozen: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}}
  fleet-amp+layout=dp+weights=frozen+recompute=reentrant+checkpoint=own: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet-amp+layout=tp_sp+weights=frozen+checkpoint=sharded+optimizer=main_grad: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet-amp+layout=tp_sp+weights=frozen+recompute=reentrant+checkpoint=sharded+accumulate=twice: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet-amp+layout=v2+weights=frozen+recompute=reentrant+checkpoint=own+optimizer=main_grad: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet-amp+layout=stage2+weights=frozen+optimizer=main_grad+accumulate=twice: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet-amp+layout=stage2+weights=frozen+checkpoint=sharded+optimizer=main_grad+accumulate=twice: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet-amp+layout=stage3+weights=frozen+checkpoint=own+accumulate=twice: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.384798527, held_out_loss: 3.92530632, lr: 0.00277778, grad_norm: 3.004760027, param_norm: 16.421317547, tokens: 152, loss_scale: 512, skipped: 0}
  2: {loss: 4.234686852, held_out_loss: 3.6269238, lr: 0.00497375, grad_norm: 2.262887239, param_norm: 16.407908293, tokens: 143, loss_scale: 1024, skipped: 0}
  3: {loss: 3.853823423, held_out_loss: 3.6269238, lr: 0.0041152, grad_norm: overflow, param_norm: 16.407908293, tokens: 139, loss_scale: 1024, skipped: 1}
  4: {loss: 3.854482174, held_out_loss: 3.6269238, lr: 0.00247438, grad_norm: overflow, param_norm: 16.407908293, tokens: 50, loss_scale: 512, skipped: 1}
  5: {loss: 3.825271368, held_out_loss: 3.597348928, lr: 0.000927328, grad_norm: 2.344156027, param_norm: 16.406851367, tokens: 143, loss_scale: 512, skipped: 0}
  6: {loss: 3.772247314, held_out_loss: 3.586196899, lr: 0.0003, grad_norm: 1.762711763, param_norm: 16.406764221, tokens: 156, loss_scale: 1024, skipped: 0}
