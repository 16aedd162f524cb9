# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: trainer-options+recipe=stream
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: 5da48808e252-dirty
reference: trainer-options+recipe=stream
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
  lr_decay_style: paddle_polynomial
  weight_decay: '0.1'
  grad_clip: '0.0'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  use_amp: 'False'
  seed: '1234'
facts:
  data_digest: sha256:d1e27bf8afd8730f
  weights_digest: sha256:a41a6f4a8d77dbac
printed:
  loss: {decimals: 9, digits: 10}
  lr: {decimals: 8, digits: 6}
limits:
  trainer-options+recipe=stream: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}}
  trainer-options+recipe=stream+checkpoint=unified+recompute=full: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}}
  trainer-options+recipe=stream+checkpoint=plain_twice+tuning=tuned: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}}
  trainer-options+recipe=stream+checkpoint=unified_twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}}
  trainer-options+recipe=stream+layout=dp: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=stream+layout=stage1+recompute=full+tuning=tuned: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=stream+layout=stage2: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_stage3_frozen: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=stream+layout=stage3: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_trainer_tp_stage2: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_unified_frozen: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_overlap_frozen: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_trainer_frozen_main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=stream+layout=pp: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.66413927, held_out_loss: 4.612975597, lr: 0, param_norm: 17.265322336, tokens: 89}
  3: {loss: 4.59023571, held_out_loss: 4.593288422, lr: 0.0025, param_norm: 17.262480386, tokens: 93}
  4: {loss: 4.55033112, held_out_loss: 4.512246132, lr: 0.005, param_norm: 17.262830087, tokens: 92}
  5: {loss: 4.50310135, held_out_loss: 4.46065712, lr: 0.003308, param_norm: 17.26474689, tokens: 92}
  6: {loss: 4.44246054, held_out_loss: 4.438042164, lr: 0.001992, param_norm: 17.267030276, tokens: 87}
  7: {loss: 4.51766968, held_out_loss: 4.423262596, lr: 0.001052, param_norm: 17.267849524, tokens: 105}
