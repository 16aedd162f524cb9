# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: trainer-options+plain
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: 5da48808e252-dirty
reference: trainer-options+plain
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
  model_options: '{"tie_word_embeddings": true}'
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
  grad_clip: '1.45'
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
  weights_digest: sha256:030e534761790c81
printed:
  loss: {decimals: 9, digits: 10}
limits:
  trainer-options+plain: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}}
  trainer-options+checkpoint=plain+recompute=full+tuning=tuned: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}}
  acc_defect_unified_dp: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+layout=dp+checkpoint=plain: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  acc_trainer_tensor_fusion: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_overlap_weight_decay: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+layout=stage1+checkpoint=plain_twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_release_grads: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  acc_trainer_dp_stage2: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+layout=stage2+checkpoint=resharded: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_stage3_resharded: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+layout=stage3+checkpoint=unified: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_distributed_loader: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+layout=tp+checkpoint=unified_twice+recompute=full: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_fused_sequence_reduction: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+layout=sp+checkpoint=unified_twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  acc_trainer_sp_pp: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+layout=pp+checkpoint=resharded: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 3.53462124, held_out_loss: 2.243516684, lr: 0, param_norm: 16.702916869, tokens: 59, grad_norm: 1.53897655}
  2: {loss: 3.54516649, held_out_loss: 2.235902786, lr: 0.0025, param_norm: 16.70061989, tokens: 36, grad_norm: 1.861267805}
  3: {loss: 3.58518553, held_out_loss: 2.24094677, lr: 0.005, param_norm: 16.701583301, tokens: 47, grad_norm: 1.547559142}
  4: {loss: 3.16749668, held_out_loss: 2.235941648, lr: 0.00452254, param_norm: 16.716432748, tokens: 44, grad_norm: 1.554968357}
  5: {loss: 2.1274755, held_out_loss: 2.238727808, lr: 0.00327254, param_norm: 16.732644465, tokens: 46, grad_norm: 0.810482621}
  6: {loss: 3.21791363, held_out_loss: 2.241200447, lr: 0.00172746, param_norm: 16.742982175, tokens: 52, grad_norm: 1.370095491}
  7: {loss: 3.03655076, held_out_loss: 2.240859032, lr: 0.000477458, param_norm: 16.746227324, tokens: 48, grad_norm: 1.279971719}
