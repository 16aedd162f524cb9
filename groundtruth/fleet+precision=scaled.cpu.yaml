# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: fleet+precision=scaled
platform: cpu
revision: 1
reason: The irregular model shares its weights and trains six steps
date: 2026-12-31
commit: 7b09cd3e4659-dirty
reference: fleet+precision=scaled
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
  amp_level: O0
  amp_dtype: float16
  scale_loss: '32768.0'
  incr_every_n_steps: '2'
  decr_every_n_nan_or_inf: '2'
  overflow_steps: ('3', '4')
  seed: '1234'
facts:
  data_digest: sha256:992209e01cc6eb3f
  weights_digest: sha256:f3a184275a754f3b
  model_parameters: '7990'
printed:
  held_out_loss: {decimals: 9, digits: 10}
  grad_norm: {decimals: 9, digits: 10}
  param_norm: {decimals: 9, digits: 11}
limits:
  fleet+precision=scaled: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}}
  fleet+layout=tp+precision=scaled+recompute=hooks+checkpoint=sharded+optimizer=main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_synced+precision=scaled+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_sp+precision=scaled+recompute=hooks: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_sp_overlap+precision=scaled+recompute=hooks+checkpoint=own+optimizer=groups+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=dp_tp+precision=scaled+recompute=reentrant+checkpoint=sharded+optimizer=groups: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=sharding1+precision=scaled+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=sharding1_fused+precision=scaled+recompute=hooks: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=sharding1_overlap+precision=scaled+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=sharding1_overlap+precision=scaled+recompute=reentrant+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_sharding_v2_padding: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=v2+precision=scaled+optimizer=main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_v2_overlap_scaler: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_v2_released+precision=scaled+optimizer=main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=dp_stage2+precision=scaled+recompute=reentrant+checkpoint=sharded: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=stage3+precision=scaled+recompute=reentrant+optimizer=main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=dp_stage3+precision=scaled+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=pp_v2+precision=scaled+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.384976387, held_out_loss: 3.866281271, lr: 0.00277778, grad_norm: 3.241925001, param_norm: 16.417467583, tokens: 152, loss_scale: 32768, skipped: 0}
  2: {loss: 4.197434425, held_out_loss: 3.5705688, lr: 0.00497375, grad_norm: 2.396672487, param_norm: 16.398805756, tokens: 143, loss_scale: 65536, skipped: 0}
  3: {loss: 3.773106337, held_out_loss: 3.5705688, lr: 0.0041152, grad_norm: overflow, param_norm: 16.398805756, tokens: 139, loss_scale: 65536, skipped: 1}
  4: {loss: 3.761342049, held_out_loss: 3.5705688, lr: 0.00247438, grad_norm: overflow, param_norm: 16.398805756, tokens: 50, loss_scale: 32768, skipped: 1}
  5: {loss: 3.728675365, held_out_loss: 3.543868065, lr: 0.000927328, grad_norm: 2.390600681, param_norm: 16.397716635, tokens: 143, loss_scale: 32768, skipped: 0}
  6: {loss: 3.697353363, held_out_loss: 3.53150177, lr: 0.0003, grad_norm: 1.950552344, param_norm: 16.397748875, tokens: 156, loss_scale: 65536, skipped: 0}
