# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: context_bfloat16
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-31
reference: context+precision=bfloat16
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
  vocab_size: '200'
  hidden_size: '64'
  num_hidden_layers: '2'
  num_attention_heads: '8'
  intermediate_size: '96'
  max_position_embeddings: '24'
  recipe_edition: '1'
  model_type: llama
  model_name_or_path: ''
  model_options: '{"fuse_attention_ffn": true, "rope_scaling_type": "linear", "rope_scaling_factor": 2}'
  initializer_range: '0.08'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'True'
  whole_vocabulary: 'True'
  padded_rows: 'False'
  loader_samples: '57'
  max_seq_len: '24'
  global_batch_size: '12'
  max_lr: '0.002'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '14'
  lr_decay_style: linear_to_zero
  weight_decay: '0.1'
  grad_clip: '2.2'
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
  data_digest: sha256:3536cf163c3e7067
  weights_digest: sha256:ccc779810b99ac63
  model_parameters: '87360'
printed:
  lr: {decimals: 9, digits: 6}
limits:
  context+precision=bfloat16: {loss: {atol: 0.004}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.012}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_context_ring: {loss: {atol: 0.004}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.012}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 5.480567455, lr: 0.0005, grad_norm: 2.62797451, param_norm: 29.615384281, tokens: 117, loss_shard0of2: 5.441502571, loss_shard1of2: 5.53672266, tokens_shard0of2: 69, tokens_shard1of2: 48}
  2: {loss: 5.485204697, lr: 0.001, grad_norm: 2.789489269, param_norm: 29.613070636, tokens: 169, loss_shard0of2: 5.429066181, loss_shard1of2: 5.525876999, tokens_shard0of2: 71, tokens_shard1of2: 98}
  3: {loss: 5.509480476, lr: 0.0015, grad_norm: 2.915475845, param_norm: 29.60764509, tokens: 137, loss_shard0of2: 5.421970844, loss_shard1of2: 5.553716183, tokens_shard0of2: 46, tokens_shard1of2: 91}
  4: {loss: 5.492833138, lr: 0.002, grad_norm: 2.23606801, param_norm: 29.597423239, tokens: 173, loss_shard0of2: 5.414209366, loss_shard1of2: 5.582134247, tokens_shard0of2: 92, tokens_shard1of2: 81}
  5: {loss: 4.880736828, lr: 0.0018, grad_norm: 1.895718813, param_norm: 29.598209501, tokens: 141, loss_shard0of2: 4.877855778, loss_shard1of2: 4.88269186, tokens_shard0of2: 57, tokens_shard1of2: 84}
  6: {loss: 4.739239693, lr: 0.0016, grad_norm: 2.16506362, param_norm: 29.601108546, tokens: 118, loss_shard0of2: 4.938678741, loss_shard1of2: 4.502867222, tokens_shard0of2: 64, tokens_shard1of2: 54}
  7: {loss: 4.782525063, lr: 0.0014, grad_norm: 2.686773062, param_norm: 29.606852045, tokens: 150, loss_shard0of2: 4.719638348, loss_shard1of2: 4.876855373, tokens_shard0of2: 90, tokens_shard1of2: 60}
  8: {loss: 5.023512363, lr: 0.0012, grad_norm: 2.02330184, param_norm: 29.611641829, tokens: 157, loss_shard0of2: 4.902312279, loss_shard1of2: 5.162974834, tokens_shard0of2: 84, tokens_shard1of2: 73}
  9: {loss: 4.371292114, lr: 0.001, grad_norm: 2.263846397, param_norm: 29.618842771, tokens: 113, loss_shard0of2: 4.354596138, loss_shard1of2: 4.397475243, tokens_shard0of2: 69, tokens_shard1of2: 44}
  10: {loss: 4.633887768, lr: 0.0008, grad_norm: 1.899835467, param_norm: 29.623592566, tokens: 142, loss_shard0of2: 4.70119381, loss_shard1of2: 4.568452358, tokens_shard0of2: 70, tokens_shard1of2: 72}
  11: {loss: 4.44466114, lr: 0.0006, grad_norm: 2, param_norm: 29.627864351, tokens: 151, loss_shard0of2: 4.386850834, loss_shard1of2: 4.506429672, tokens_shard0of2: 78, tokens_shard1of2: 73}
  12: {loss: 4.440278053, lr: 0.0004, grad_norm: 1.940521836, param_norm: 29.631142842, tokens: 142, loss_shard0of2: 4.572387695, loss_shard1of2: 4.308168411, tokens_shard0of2: 71, tokens_shard1of2: 71}
