# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: trainer_qwen
platform: cpu
revision: 1
reason: First truth
date: 2026-12-26
commit: 88266c04baf7-dirty
reference: acc_trainer_qwen_single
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
  intermediate_size: '128'
  max_position_embeddings: '32'
  model_type: qwen2_moe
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
  lr_decay_style: paddle_polynomial
  weight_decay: '0.1'
  grad_clip: '1.9'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  use_amp: 'False'
  seed: '1'
facts:
  data_digest: sha256:66c9565ce3ea8b1d
  weights_digest: sha256:6f7c062b2c4576e8
  model_parameters: '125632'
printed:
  loss: {decimals: 9, digits: 10}
  lr: {decimals: 9, digits: 6}
limits:
  acc_trainer_qwen_single: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, held_out_loss: {atol: 5.0e-06}, gate_aux_loss: {atol: 5.0e-06}}
  acc_trainer_qwen_ep: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, held_out_loss: {atol: 5.0e-06}, gate_aux_loss: {atol: 5.0e-06}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_expert_gradients: {loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0001}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, held_out_loss: {atol: 5.0e-06}, gate_aux_loss: {atol: 5.0e-06}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 5.69409227, lr: 0, grad_norm: 2.383605242, param_norm: 33.536125207, tokens: 184, held_out_loss: 5.638232231, gate_aux_loss: 2.285978615}
  2: {loss: 5.67713928, lr: 0.002, grad_norm: 2.099565744, param_norm: 33.528550517, tokens: 208, held_out_loss: 5.60931778, gate_aux_loss: 2.13169831}
  3: {loss: 5.71557856, lr: 0.00166, grad_norm: 1.826143265, param_norm: 33.526372114, tokens: 195, held_out_loss: 5.572785378, gate_aux_loss: 2.195700049}
  4: {loss: 5.64199591, lr: 0.00132, grad_norm: 2.137743235, param_norm: 33.525772024, tokens: 186, held_out_loss: 5.550600052, gate_aux_loss: 2.50474298}
  5: {loss: 5.56582785, lr: 0.00098, grad_norm: 2.045856953, param_norm: 33.524863537, tokens: 190, held_out_loss: 5.531756401, gate_aux_loss: 2.352823257}
  6: {loss: 5.6290307, lr: 0.00064, grad_norm: 2.185612202, param_norm: 33.5244939, tokens: 180, held_out_loss: 5.514960289, gate_aux_loss: 2.185058832}
