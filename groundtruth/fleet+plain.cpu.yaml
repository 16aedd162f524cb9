# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: fleet+plain
platform: cpu
revision: 1
reason: The irregular model shares its weights and trains six steps
date: 2026-12-31
commit: 7b09cd3e4659-dirty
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
  use_amp: 'False'
  seed: '1234'
facts:
  data_digest: sha256:992209e01cc6eb3f
  weights_digest: sha256:f3a184275a754f3b
  model_parameters: '7990'
limits:
  fleet+plain: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}}
  fleet+recompute=reentrant+checkpoint=own+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}}
  fleet+layout=dp: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_main_grad_groups: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp+recompute=reentrant+optimizer=groups+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp+recompute=hybrid+checkpoint=sharded: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_synced+recompute=hooks+checkpoint=own+optimizer=groups: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_fused_moments: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_fused_sharded_state: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_overlap_weight_decay: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=sharding1_overlap+recompute=hooks+optimizer=main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=dp_sharding1+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=v2_overlap+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=v2_overlap+recompute=reentrant+checkpoint=own+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=v2_overlap+recompute=hooks+checkpoint=sharded+optimizer=main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_stage2_groups: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=stage2+recompute=reentrant+checkpoint=sharded+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_stage2_main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_stage2+recompute=reentrant+checkpoint=sharded+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_stage3_groups: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=pp+recompute=hooks+optimizer=main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=pp_uneven+recompute=reentrant+optimizer=main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=tp_pp+recompute=reentrant+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=dp_pp_overlap+checkpoint=sharded+optimizer=groups: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  fleet+layout=pp_sharding1_overlap+recompute=reentrant+checkpoint=sharded+optimizer=main_grad+accumulate=twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_interleaved_uneven: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_interleaved_dynamic_shape: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_interleaved_dp_overlap: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.384976387, held_out_loss: 3.866281271, lr: 0.00277778, grad_norm: 3.241925001, param_norm: 16.417467583, tokens: 152}
  2: {loss: 4.197434425, held_out_loss: 3.5705688, lr: 0.00497375, grad_norm: 2.396672487, param_norm: 16.398805756, tokens: 143}
  3: {loss: 3.773106337, held_out_loss: 3.497898817, lr: 0.0041152, grad_norm: 2.128598213, param_norm: 16.394657261, tokens: 139}
  4: {loss: 3.54043293, held_out_loss: 3.494875669, lr: 0.00247438, grad_norm: 2.692549706, param_norm: 16.39503146, tokens: 50}
  5: {loss: 3.401298523, held_out_loss: 3.487422943, lr: 0.000927328, grad_norm: 1.75787425, param_norm: 16.396768294, tokens: 143}
  6: {loss: 3.58789444, held_out_loss: 3.472676516, lr: 0.0003, grad_norm: 2.859972954, param_norm: 16.397464375, tokens: 156}
