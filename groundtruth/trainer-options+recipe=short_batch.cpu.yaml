# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: trainer-options+recipe=short_batch
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: 5da48808e252-dirty
reference: trainer-options+recipe=short_batch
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
  vocab_size: '96'
  hidden_size: '32'
  num_hidden_layers: '2'
  num_attention_heads: '4'
  intermediate_size: '48'
  max_position_embeddings: '16'
  model_type: qwen2
  model_name_or_path: ''
  model_options: '{"tie_word_embeddings": true}'
  initializer_range: '0.08'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'False'
  whole_vocabulary: 'True'
  max_seq_len: '16'
  global_batch_size: '8'
  max_lr: '0.005'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '10'
  lr_decay_style: linear
  weight_decay: '0.1'
  grad_clip: '1.25'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  use_amp: 'False'
  seed: '1234'
facts:
  data_digest: sha256:3b86041d0c9fdca4
  weights_digest: sha256:cebf8c5dcd014371
printed:
  loss: {decimals: 9, digits: 10}
limits:
  trainer-options+recipe=short_batch: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}}
  trainer-options+recipe=short_batch+layout=dp+recompute=full+tuning=tuned: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=short_batch+layout=dp+checkpoint=plain_twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=short_batch+layout=stage1+checkpoint=unified: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=short_batch+layout=stage2+checkpoint=resharded: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=short_batch+layout=stage3+checkpoint=plain: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=short_batch+layout=stage3+checkpoint=unified_twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  acc_trainer_dp_tp: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=short_batch+layout=sp+checkpoint=plain_twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.60412979, held_out_loss: 4.611413479, lr: 0, param_norm: 16.803529056, tokens: 128, grad_norm: 1.202506065}
  2: {loss: 4.64780235, held_out_loss: 4.521469116, lr: 0.005, param_norm: 16.805545233, tokens: 128, grad_norm: 1.421011925}
  3: {loss: 4.61997795, held_out_loss: 4.481818676, lr: 0.00416667, param_norm: 16.812462949, tokens: 96, grad_norm: 1.701601267}
  4: {loss: 4.29547215, held_out_loss: 4.429107189, lr: 0.00333333, param_norm: 16.82818449, tokens: 128, grad_norm: 1.17550683}
  5: {loss: 4.27710247, held_out_loss: 4.391172409, lr: 0.0025, param_norm: 16.842980896, tokens: 128, grad_norm: 1.016287565}
  6: {loss: 4.1409812, held_out_loss: 4.359500885, lr: 0.00166667, param_norm: 16.855798127, tokens: 96, grad_norm: 1.207759857}
  7: {loss: 4.08793449, held_out_loss: 4.342700481, lr: 0.000833333, param_norm: 16.863144372, tokens: 128, grad_norm: 1.029645205}
