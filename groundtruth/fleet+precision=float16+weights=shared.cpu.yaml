# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: fleet+precision=float16+weights=shared
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-31
reference: fleet+precision=float16+weights=shared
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
limits:
  fleet+precision=float16+weights=shared: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}}
  fleet+layout=dp+precision=float16+weights=shared+recompute=hooks+checkpoint=own+optimizer=groups+accumulate=twice: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_sp+precision=float16+weights=shared+recompute=hooks+checkpoint=sharded: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=sharding1+precision=float16+weights=shared+recompute=hooks+checkpoint=sharded: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=dp_sharding1+precision=float16+weights=shared+recompute=hooks+checkpoint=sharded: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=v2+precision=float16+weights=shared+recompute=hooks+checkpoint=sharded+optimizer=main_grad: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_v2_released+precision=float16+weights=shared+recompute=hooks+checkpoint=sharded+optimizer=main_grad: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=stage2+precision=float16+weights=shared+recompute=hooks+checkpoint=own: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=stage3+precision=float16+weights=shared+checkpoint=saved_again: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=dp_stage3+precision=float16+weights=shared+recompute=hooks+checkpoint=sharded: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=pp+precision=float16+weights=shared+recompute=hooks+checkpoint=sharded: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=pp_uneven+precision=float16+weights=shared+checkpoint=saved_again: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_pp+precision=float16+weights=shared+recompute=hooks+checkpoint=sharded: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=pp_v2+precision=float16+weights=shared+recompute=hooks+checkpoint=sharded+optimizer=main_grad: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=interleaved+precision=float16+weights=shared+recompute=hooks+checkpoint=sharded+accumulate=twice: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=interleaved_fthenb+precision=float16+weights=shared+recompute=hooks+checkpoint=sharded+accumulate=twice: {loss: {atol: 0.003}, held_out_loss: {atol: 0.003}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.007}, param_norm: {rtol: 5.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.384798527, held_out_loss: 3.867192984, lr: 0.00277778, grad_norm: 3.241731405, param_norm: 16.417254537, tokens: 152, loss_scale: 512, skipped: 0}
  2: {loss: 4.198167801, held_out_loss: 3.57045579, lr: 0.00497375, grad_norm: 2.399909973, param_norm: 16.398872624, tokens: 143, loss_scale: 1024, skipped: 0}
  3: {loss: 3.773306608, held_out_loss: 3.57045579, lr: 0.0041152, grad_norm: overflow, param_norm: 16.398872624, tokens: 139, loss_scale: 1024, skipped: 1}
  4: {loss: 3.762199402, held_out_loss: 3.57045579, lr: 0.00247438, grad_norm: overflow, param_norm: 16.398872624, tokens: 50, loss_scale: 512, skipped: 1}
  5: {loss: 3.729233503, held_out_loss: 3.543940306, lr: 0.000927328, grad_norm: 2.393267393, param_norm: 16.397834745, tokens: 143, loss_scale: 512, skipped: 0}
  6: {loss: 3.697198629, held_out_loss: 3.531275034, lr: 0.0003, grad_norm: 1.952208519, param_norm: 16.397867872, tokens: 156, loss_scale: 1024, skipped: 0}
  7: {loss: 3.720613003, held_out_loss: 3.520973206, lr: 0.0003, grad_norm: 1.979544163, param_norm: 16.398024602, tokens: 141, loss_scale: 1024, skipped: 0}
