# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: fleet+plain
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-31
reference: fleet+plain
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
  model_options: ''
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
  weights_digest: sha256:b14dd268fb5d3343
  model_parameters: '9596'
limits:
  fleet+plain: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}}
  fleet+recompute=reentrant+optimizer=groups: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}}
  fleet+recompute=reentrant+checkpoint=own+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}}
  fleet+layout=dp: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_main_grad_groups: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp+recompute=reentrant+optimizer=main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp+recompute=hooks+checkpoint=saved_again+optimizer=groups: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_synced: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_synced+recompute=reentrant: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_synced+recompute=hybrid+checkpoint=own: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=dp_tp+recompute=hybrid+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=sharding1_fused+checkpoint=own: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=sharding1_fused+checkpoint=sharded: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_overlap_weight_decay: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=v2_overlap+recompute=reentrant+checkpoint=sharded+optimizer=main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=v2_overlap+recompute=hooks+checkpoint=saved_again+optimizer=main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=stage2+optimizer=groups: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=stage2+recompute=reentrant+checkpoint=sharded+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=dp_stage2+optimizer=main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=dp_stage2+recompute=hybrid+checkpoint=own+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_stage2+recompute=hybrid+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=stage3+optimizer=groups: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=dp_pp_overlap+recompute=hybrid+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=pp_sharding1_overlap+recompute=hybrid+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.070380688, held_out_loss: 3.932412386, lr: 0.00277778, grad_norm: 2.451742411, param_norm: 17.453411811, tokens: 152}
  2: {loss: 3.772688389, held_out_loss: 3.754784346, lr: 0.00497375, grad_norm: 2.193484783, param_norm: 17.448525901, tokens: 143}
  3: {loss: 3.51456213, held_out_loss: 3.632198334, lr: 0.0041152, grad_norm: 1.873220921, param_norm: 17.454596579, tokens: 139}
  4: {loss: 3.264903784, held_out_loss: 3.508035898, lr: 0.00247438, grad_norm: 3.109445572, param_norm: 17.461568588, tokens: 50}
  5: {loss: 3.008634567, held_out_loss: 3.449738741, lr: 0.000927328, grad_norm: 2.248707294, param_norm: 17.465716525, tokens: 143}
  6: {loss: 3.254124165, held_out_loss: 3.426996469, lr: 0.0003, grad_norm: 2.352997303, param_norm: 17.467107798, tokens: 156}
  7: {loss: 3.124168873, held_out_loss: 3.406781197, lr: 0.0003, grad_norm: 1.655092001, param_norm: 17.468676901, tokens: 141}
