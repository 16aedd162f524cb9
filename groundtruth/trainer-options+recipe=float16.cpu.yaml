# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: trainer-options+recipe=float16
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: 5da48808e252-dirty
reference: trainer-options+recipe=float16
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
  model_type: llama
  model_name_or_path: ''
  initializer_range: '0.08'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'False'
  whole_vocabulary: 'True'
  padded_rows: 'True'
  max_seq_len: '16'
  global_batch_size: '8'
  max_lr: '0.005'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '10'
  lr_decay_style: cosine
  weight_decay: '0.1'
  grad_clip: '1.25'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  use_amp: 'True'
  amp_level: O2
  scale_loss: '1024.0'
  overflow_steps: ('2', '6')
  seed: '1234'
facts:
  data_digest: sha256:d1e27bf8afd8730f
  weights_digest: sha256:1bb4b002cc5a1697
printed:
  loss: {decimals: 9, digits: 10}
limits:
  trainer-options+recipe=float16: {loss: {atol: 0.0008}, held_out_loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, grad_norm: {rtol: 0.0015}, loss_scale: {atol: 0}, skipped: {atol: 0}}
  trainer-options+recipe=float16+checkpoint=unified: {loss: {atol: 0.0008}, held_out_loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, grad_norm: {rtol: 0.0015}, loss_scale: {atol: 0}, skipped: {atol: 0}}
  trainer-options+recipe=float16+checkpoint=unified_twice+tuning=tuned: {loss: {atol: 0.0008}, held_out_loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, grad_norm: {rtol: 0.0015}, loss_scale: {atol: 0}, skipped: {atol: 0}}
  trainer-options+recipe=float16+layout=dp+recompute=full: {loss: {atol: 0.0008}, held_out_loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, grad_norm: {rtol: 0.0015}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_trainer_sharded_model: {loss: {atol: 0.0008}, held_out_loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, grad_norm: {rtol: 0.0015}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=float16+layout=stage2: {loss: {atol: 0.0008}, held_out_loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, grad_norm: {rtol: 0.0015}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=float16+layout=tp+checkpoint=plain_twice+recompute=full: {loss: {atol: 0.0008}, held_out_loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, grad_norm: {rtol: 0.0015}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=float16+layout=sp: {loss: {atol: 0.0008}, held_out_loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, grad_norm: {rtol: 0.0015}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=float16+layout=pp+checkpoint=plain_twice: {loss: {atol: 0.0008}, held_out_loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, grad_norm: {rtol: 0.0015}, loss_scale: {atol: 0}, skipped: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.55703545, held_out_loss: 4.612978935, lr: 0, param_norm: 17.265619695, tokens: 89, grad_norm: 1.386317015, loss_scale: 1024, skipped: 0}
  2: {loss: 4.68604088, held_out_loss: 4.612978935, lr: 0.0025, param_norm: 17.265619695, tokens: 93, grad_norm: overflow, loss_scale: 512, skipped: 1}
  3: {loss: 4.59852219, held_out_loss: 4.58156395, lr: 0.0025, param_norm: 17.264342035, tokens: 97, grad_norm: 1.321028829, loss_scale: 512, skipped: 0}
  4: {loss: 4.48329163, held_out_loss: 4.516385078, lr: 0.005, param_norm: 17.269354307, tokens: 89, grad_norm: 1.469082355, loss_scale: 512, skipped: 0}
  5: {loss: 4.52662849, held_out_loss: 4.481044292, lr: 0.00452254, param_norm: 17.277400881, tokens: 93, grad_norm: 1.277433395, loss_scale: 512, skipped: 0}
  6: {loss: 4.31558228, held_out_loss: 4.481044292, lr: 0.00327254, param_norm: 17.277400881, tokens: 97, grad_norm: overflow, loss_scale: 256, skipped: 1}
  7: {loss: 4.26334476, held_out_loss: 4.463873863, lr: 0.00327254, param_norm: 17.287396282, tokens: 101, grad_norm: 1.157516241, loss_scale: 256, skipped: 0}
