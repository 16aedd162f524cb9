# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: llama_tied
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-26
commit: d7e1a3a62e97
reference: acc_llama_tied_single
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
  model_options: '{"num_key_value_heads": 1, "tie_word_embeddings": true, "rope_scaling": {"rope_type": "llama3",     "factor": 4, "low_freq_factor": 1.5, "high_freq_factor": 5, "original_max_position_embeddings": 48}}'
  initializer_range: '0.08'
  input_dir: ''
  eos_token_id: ''
  uneven_masks: 'False'
  whole_vocabulary: 'True'
  padded_rows: 'True'
  loader_samples: '57'
  max_seq_len: '32'
  global_batch_size: '12'
  max_lr: '0.002'
  min_lr: '0.0003'
  warmup_rate: '0.3'
  decay_steps: '10'
  lr_decay_style: linear
  weight_decay: '0.1'
  grad_clip: '1.9'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  use_amp: 'False'
  seed: '1234'
facts:
  data_digest: sha256:fb3b5c9adc6f9757
  weights_digest: sha256:4c7699f15fa942ac
  model_parameters: '68416'
limits:
  acc_llama_tied_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}}
  acc_llama_tied_tp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_llama_tied_pp: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_llama_kv_repeat: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_llama_kv_gradients: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_llama_tied_norm: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 5.477076054, lr: 0.000666667, grad_norm: 1.919513226, param_norm: 27.493126536, tokens: 294}
  2: {loss: 5.415077686, lr: 0.00133333, grad_norm: 2.321519136, param_norm: 27.490297871, tokens: 284}
  3: {loss: 5.469027519, lr: 0.002, grad_norm: 2.224224806, param_norm: 27.488558893, tokens: 287}
  4: {loss: 5.488346577, lr: 0.00175714, grad_norm: 1.897797346, param_norm: 27.488057604, tokens: 295}
  5: {loss: 5.235061646, lr: 0.00151429, grad_norm: 2.407077312, param_norm: 27.488209366, tokens: 241}
  6: {loss: 4.967769146, lr: 0.00127143, grad_norm: 1.641663313, param_norm: 27.490694807, tokens: 288}
  7: {loss: 4.947955132, lr: 0.00102857, grad_norm: 1.85368824, param_norm: 27.49453667, tokens: 307}
  8: {loss: 4.887266636, lr: 0.000785714, grad_norm: 2.087977648, param_norm: 27.498534459, tokens: 273}
  9: {loss: 4.824625492, lr: 0.000542857, grad_norm: 2.044255495, param_norm: 27.501739117, tokens: 290}
  10: {loss: 4.997908592, lr: 0.0003, grad_norm: 1.707271576, param_norm: 27.503618494, tokens: 243}
  11: {loss: 4.852204323, lr: 0.0003, grad_norm: 1.596784115, param_norm: 27.505686319, tokens: 295}
  12: {loss: 4.848496437, lr: 0.0003, grad_norm: 1.551468968, param_norm: 27.507776237, tokens: 279}
