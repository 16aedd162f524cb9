# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: trainer
platform: cpu
revision: 1
reason: First truth
date: 2026-12-26
commit: 962471c8cd73-dirty
reference: acc_trainer_single
environment:
  device: cpu
  processor: AMD EPYC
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
  max_position_embeddings: '32'
  model_type: llama
  model_name_or_path: ''
  initializer_range: '0.08'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'False'
  whole_vocabulary: 'True'
  padded_rows: 'True'
  max_seq_len: '32'
  global_batch_size: '8'
  max_lr: '0.002'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '10'
  lr_decay_style: cosine
  weight_decay: '0.1'
  grad_clip: '2.2'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  use_amp: 'False'
  seed: '1234'
facts:
  data_digest: sha256:e1afcee994aec7ad
  weights_digest: sha256:60f80602daabd1e5
  model_parameters: '87360'
limits:
  acc_trainer_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, held_out_loss: {atol: 5.0e-06}}
  acc_trainer_dp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, held_out_loss: {atol: 5.0e-06}, loss_between_ranks: {atol: 1.0e-07}}
  acc_trainer_mp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, held_out_loss: {atol: 5.0e-06}, loss_between_ranks: {atol: 1.0e-07}}
  acc_trainer_reshard: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, held_out_loss: {atol: 5.0e-06}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 5.46315718, lr: 0, grad_norm: 2.381748438, param_norm: 29.620980723, tokens: 193, held_out_loss: 5.579457283}
  2: {loss: 5.58643866, lr: 0.0005, grad_norm: 2.51463604, param_norm: 29.617804259, tokens: 193, held_out_loss: 5.574100018}
  3: {loss: 5.47002411, lr: 0.001, grad_norm: 2.887483597, param_norm: 29.612116109, tokens: 197, held_out_loss: 5.56137991}
  4: {loss: 5.48208284, lr: 0.0015, grad_norm: 2.291158438, param_norm: 29.604599997, tokens: 180, held_out_loss: 5.541772842}
  5: {loss: 5.43417358, lr: 0.002, grad_norm: 2.397989511, param_norm: 29.596723598, tokens: 191, held_out_loss: 5.515744209}
  6: {loss: 5.50498438, lr: 0.00195106, grad_norm: 2.437512875, param_norm: 29.590956755, tokens: 194, held_out_loss: 5.473353386}
  7: {loss: 4.91944599, lr: 0.00180902, grad_norm: 2.037229061, param_norm: 29.59022942, tokens: 204, held_out_loss: 5.438751221}
  8: {loss: 4.93478394, lr: 0.00158779, grad_norm: 1.907112002, param_norm: 29.593021494, tokens: 205, held_out_loss: 5.406148434}
  9: {loss: 4.83707428, lr: 0.00130902, grad_norm: 1.849948406, param_norm: 29.596726332, tokens: 189, held_out_loss: 5.380659103}
  10: {loss: 4.77215099, lr: 0.001, grad_norm: 1.969185948, param_norm: 29.600224487, tokens: 183, held_out_loss: 5.365506172}
  11: {loss: 4.83137798, lr: 0.000690983, grad_norm: 1.78173399, param_norm: 29.603058374, tokens: 185, held_out_loss: 5.354418755}
  12: {loss: 4.71930218, lr: 0.000412215, grad_norm: 1.920101762, param_norm: 29.604793507, tokens: 182, held_out_loss: 5.348348618}
  13: {loss: 4.52775049, lr: 0.000190983, grad_norm: 1.865734458, param_norm: 29.605634677, tokens: 183, held_out_loss: 5.345745564}
  14: {loss: 4.58943462, lr: 4.89435e-05, grad_norm: 1.922893405, param_norm: 29.605889365, tokens: 184, held_out_loss: 5.345077515}
