# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: fleet+precision=bfloat16+weights=unused
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-31
reference: fleet+precision=bfloat16+weights=unused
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
  weights_digest: sha256:8ad0cd35ee48785c
  model_parameters: '9623'
limits:
  fleet+precision=bfloat16+weights=unused: {loss: {atol: 0.02}, held_out_loss: {atol: 0.02}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.04}, param_norm: {rtol: 0.0004}, tokens: {atol: 0}}
  fleet+layout=dp+precision=bfloat16+weights=unused+checkpoint=saved_again: {loss: {atol: 0.02}, held_out_loss: {atol: 0.02}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.04}, param_norm: {rtol: 0.0004}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp+precision=bfloat16+weights=unused+recompute=reentrant+checkpoint=sharded+optimizer=groups: {loss: {atol: 0.02}, held_out_loss: {atol: 0.02}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.04}, param_norm: {rtol: 0.0004}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_synced+precision=bfloat16+weights=unused+recompute=hooks+checkpoint=own: {loss: {atol: 0.02}, held_out_loss: {atol: 0.02}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.04}, param_norm: {rtol: 0.0004}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  ? fleet+layout=tp_synced+precision=bfloat16+weights=unused+recompute=hybrid+checkpoint=sharded+optimizer=main_grad+accumulate=twice
  : {loss: {atol: 0.02}, held_out_loss: {atol: 0.02}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.04}, param_norm: {rtol: 0.0004}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.067185879, held_out_loss: 3.932398558, lr: 0.00277778, grad_norm: 2.39791584, param_norm: 17.478000387, tokens: 152}
  2: {loss: 3.765288591, held_out_loss: 3.740379095, lr: 0.00497375, grad_norm: 2.193741083, param_norm: 17.469474944, tokens: 143}
  3: {loss: 3.545971394, held_out_loss: 3.626446009, lr: 0.0041152, grad_norm: 1.928406119, param_norm: 17.473666843, tokens: 139}
  4: {loss: 3.339780331, held_out_loss: 3.516026258, lr: 0.00247438, grad_norm: 3, param_norm: 17.481194314, tokens: 50}
  5: {loss: 3.037335873, held_out_loss: 3.458901644, lr: 0.000927328, grad_norm: 2.25, param_norm: 17.484267019, tokens: 143}
  6: {loss: 3.295174599, held_out_loss: 3.438429117, lr: 0.0003, grad_norm: 2.325134516, param_norm: 17.485392266, tokens: 156}
  7: {loss: 3.129952431, held_out_loss: 3.417552233, lr: 0.0003, grad_norm: 1.629800558, param_norm: 17.488098946, tokens: 141}
