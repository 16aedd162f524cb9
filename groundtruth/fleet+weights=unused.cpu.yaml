# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: fleet+weights=unused
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-31
reference: fleet+weights=unused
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
  model_options: '{"unused": true}'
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
  use_amp: 'False'
  seed: '1234'
facts:
  data_digest: sha256:992209e01cc6eb3f
  weights_digest: sha256:7e0a75fb4f2d366a
  model_parameters: '9623'
limits:
  fleet+weights=unused: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}}
  fleet+layout=tp_sp+weights=unused+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_sp_overlap+weights=unused+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=sharding1+weights=unused+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=sharding1_fused+weights=unused+recompute=reentrant+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=dp_sharding1+weights=unused+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=v2+weights=unused+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_v2_released+weights=unused+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=stage3+weights=unused+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=dp_stage3+weights=unused+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=pp+weights=unused+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=pp_uneven+weights=unused+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_pp+weights=unused+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=pp_v2+weights=unused+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=interleaved+weights=unused+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=interleaved_fthenb+weights=unused+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.065779209, held_out_loss: 3.933016777, lr: 0.00277778, grad_norm: 2.388010979, param_norm: 17.474922565, tokens: 152}
  2: {loss: 3.767634869, held_out_loss: 3.741502523, lr: 0.00497375, grad_norm: 2.189922333, param_norm: 17.469040795, tokens: 143}
  3: {loss: 3.546357155, held_out_loss: 3.631834745, lr: 0.0041152, grad_norm: 1.954988718, param_norm: 17.474218328, tokens: 139}
  4: {loss: 3.340167761, held_out_loss: 3.518103361, lr: 0.00247438, grad_norm: 3.026772022, param_norm: 17.47969933, tokens: 50}
  5: {loss: 3.036260128, held_out_loss: 3.463640213, lr: 0.000927328, grad_norm: 2.22934103, param_norm: 17.483310009, tokens: 143}
  6: {loss: 3.29710269, held_out_loss: 3.441083193, lr: 0.0003, grad_norm: 2.305666208, param_norm: 17.484562155, tokens: 156}
  7: {loss: 3.13033247, held_out_loss: 3.420947075, lr: 0.0003, grad_norm: 1.62904942, param_norm: 17.486050214, tokens: 141}
