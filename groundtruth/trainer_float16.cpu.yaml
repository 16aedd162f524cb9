# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: trainer_float16
platform: cpu
revision: 1
reason: First truth
date: 2026-12-26
commit: 94efeaed1e9b
reference: acc_trainer_float16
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
  lr_decay_style: linear
  weight_decay: '0.1'
  grad_clip: '2.2'
  grad_clip_style: global
  adam_beta1: '0.8'
  adam_beta2: '0.95'
  adam_epsilon: '1e-05'
  hidden_dropout_prob: '0.0'
  attention_probs_dropout_prob: '0.0'
  use_amp: 'True'
  amp_level: O2
  scale_loss: '1024.0'
  overflow_steps: ('3', '10')
  seed: '1234'
facts:
  data_digest: sha256:e1afcee994aec7ad
  weights_digest: sha256:eb30fe92a03349e1
  model_parameters: '87360'
printed:
  loss: {decimals: 9, digits: 10}
  lr: {decimals: 9, digits: 6}
limits:
  acc_trainer_float16: {loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0015}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, held_out_loss: {atol: 0.0008}}
  acc_trainer_float16_resume: {loss: {atol: 0.0008}, lr: {rtol: 1.0e-05}, grad_norm: {rtol: 0.0015}, param_norm: {rtol: 2.0e-05}, tokens: {atol: 0}, loss_scale: {atol: 0}, skipped: {atol: 0}, held_out_loss: {atol: 0.0008}}
steps:
  1: {loss: 5.46331406, lr: 0, grad_norm: 2.383209467, param_norm: 29.621336974, tokens: 193, loss_scale: 1024, skipped: 0, held_out_loss: 5.581148148}
  2: {loss: 5.58230209, lr: 0.0005, grad_norm: 2.527968645, param_norm: 29.618694704, tokens: 193, loss_scale: 1024, skipped: 0, held_out_loss: 5.575849056}
  3: {loss: 5.47183323, lr: 0.001, grad_norm: overflow, param_norm: 29.618694704, tokens: 197, loss_scale: 512, skipped: 1, held_out_loss: 5.575849056}
  4: {loss: 5.50067425, lr: 0.001, grad_norm: 2.322613001, param_norm: 29.612609645, tokens: 180, loss_scale: 512, skipped: 0, held_out_loss: 5.563583374}
  5: {loss: 5.44833565, lr: 0.0015, grad_norm: 2.444700956, param_norm: 29.604841347, tokens: 191, loss_scale: 512, skipped: 0, held_out_loss: 5.546340942}
  6: {loss: 5.51919699, lr: 0.002, grad_norm: 2.417384863, param_norm: 29.597788187, tokens: 194, loss_scale: 512, skipped: 0, held_out_loss: 5.500774384}
  7: {loss: 4.95554924, lr: 0.0018, grad_norm: 1.971476316, param_norm: 29.595921977, tokens: 204, loss_scale: 512, skipped: 0, held_out_loss: 5.463823318}
  8: {loss: 5.01500797, lr: 0.0016, grad_norm: 1.930936456, param_norm: 29.597443697, tokens: 205, loss_scale: 512, skipped: 0, held_out_loss: 5.429076672}
  9: {loss: 5.0193367, lr: 0.0014, grad_norm: 2.019436836, param_norm: 29.599931038, tokens: 189, loss_scale: 512, skipped: 0, held_out_loss: 5.404601097}
  10: {loss: 5.04335785, lr: 0.0012, grad_norm: overflow, param_norm: 29.599931038, tokens: 183, loss_scale: 256, skipped: 1, held_out_loss: 5.404601097}
  11: {loss: 4.99316311, lr: 0.0012, grad_norm: 1.992172122, param_norm: 29.603505526, tokens: 185, loss_scale: 256, skipped: 0, held_out_loss: 5.381688118}
  12: {loss: 4.8850441, lr: 0.001, grad_norm: 2.011684656, param_norm: 29.60656248, tokens: 182, loss_scale: 256, skipped: 0, held_out_loss: 5.365631104}
  13: {loss: 4.65679073, lr: 0.0008, grad_norm: 1.861933589, param_norm: 29.609130998, tokens: 183, loss_scale: 256, skipped: 0, held_out_loss: 5.352581978}
  14: {loss: 4.62744951, lr: 0.0006, grad_norm: 1.936995864, param_norm: 29.611941437, tokens: 184, loss_scale: 256, skipped: 0, held_out_loss: 5.343827724}
