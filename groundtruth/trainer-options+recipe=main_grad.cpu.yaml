# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: trainer-options+recipe=main_grad
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: e2cc1823eef3
reference: trainer-options+recipe=main_grad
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
  amp_level: O0
  amp_dtype: bfloat16
  seed: '1234'
facts:
  data_digest: sha256:d1e27bf8afd8730f
  weights_digest: sha256:a41a6f4a8d77dbac
printed:
  loss: {decimals: 9, digits: 10}
limits:
  trainer-options+recipe=main_grad: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}}
  trainer-options+recipe=main_grad+layout=dp: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=main_grad+layout=stage1+checkpoint=resharded: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=main_grad+layout=stage2+checkpoint=plain_twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=main_grad+layout=stage2+checkpoint=unified_twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=main_grad+layout=stage3+checkpoint=plain_twice+recompute=full: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=main_grad+layout=tp+checkpoint=unified+tuning=tuned: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  acc_trainer_sp_stage1: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  acc_trainer_pp_stage1_overlap: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  acc_defect_sharding_v2_frozen: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=main_grad+layout=stage1_v2+checkpoint=plain: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=main_grad+layout=stage1_v2+checkpoint=unified: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=main_grad+layout=stage1_v2+checkpoint=resharded: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=main_grad+layout=stage1_v2+checkpoint=plain_twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=main_grad+layout=stage1_v2+checkpoint=unified_twice+recompute=full+tuning=tuned: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.55717039, held_out_loss: 4.612975597, lr: 0, param_norm: 17.265322336, tokens: 89, grad_norm: 1.576752543}
  2: {loss: 4.68599176, held_out_loss: 4.555020332, lr: 0.0025, param_norm: 17.261128094, tokens: 93, grad_norm: 1.599390984}
  3: {loss: 4.5639348, held_out_loss: 4.474830627, lr: 0.005, param_norm: 17.258546804, tokens: 97, grad_norm: 1.494442225}
  4: {loss: 4.17771912, held_out_loss: 4.406205654, lr: 0.00383957, param_norm: 17.270474341, tokens: 89, grad_norm: 1.433380485}
  5: {loss: 4.22883034, held_out_loss: 4.385429859, lr: 0.00143555, param_norm: 17.276860692, tokens: 93, grad_norm: 1.396639705}
  6: {loss: 4.1172843, held_out_loss: 4.385136127, lr: 1.97132e-05, param_norm: 17.276976944, tokens: 97, grad_norm: 1.244953394}
  7: {loss: 4.06491089, held_out_loss: 4.370658398, lr: 0.00090644, param_norm: 17.283147327, tokens: 101, grad_norm: 1.258816838}
