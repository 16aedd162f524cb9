# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: trainer-options+recipe=bfloat16
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: 5da48808e252-dirty
reference: trainer-options+recipe=bfloat16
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
  amp_dtype: bfloat16
  seed: '1234'
facts:
  data_digest: sha256:d1e27bf8afd8730f
  weights_digest: sha256:a1d9bdcd8b16d730
printed:
  loss: {decimals: 9, digits: 10}
limits:
  trainer-options+recipe=bfloat16: {loss: {atol: 0.004}, held_out_loss: {atol: 0.004}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, grad_norm: {rtol: 0.012}}
  trainer-options+recipe=bfloat16+layout=dp: {loss: {atol: 0.004}, held_out_loss: {atol: 0.004}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, grad_norm: {rtol: 0.012}, loss_between_ranks: {atol: 1.0e-07}}
  acc_trainer_only_master_weights: {loss: {atol: 0.004}, held_out_loss: {atol: 0.004}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, grad_norm: {rtol: 0.012}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=bfloat16+layout=stage2+checkpoint=unified_twice: {loss: {atol: 0.004}, held_out_loss: {atol: 0.004}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, grad_norm: {rtol: 0.012}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=bfloat16+layout=stage3+checkpoint=plain_twice: {loss: {atol: 0.004}, held_out_loss: {atol: 0.004}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, grad_norm: {rtol: 0.012}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=bfloat16+layout=tp+checkpoint=plain: {loss: {atol: 0.004}, held_out_loss: {atol: 0.004}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, grad_norm: {rtol: 0.012}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=bfloat16+layout=sp+checkpoint=resharded+recompute=full+tuning=tuned: {loss: {atol: 0.004}, held_out_loss: {atol: 0.004}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, grad_norm: {rtol: 0.012}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=bfloat16+layout=pp+recompute=full: {loss: {atol: 0.004}, held_out_loss: {atol: 0.004}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, grad_norm: {rtol: 0.012}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=bfloat16+layout=stage1_v2: {loss: {atol: 0.004}, held_out_loss: {atol: 0.004}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 0.0001}, tokens: {atol: 0}, grad_norm: {rtol: 0.012}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.55809164, held_out_loss: 4.613065243, lr: 0, param_norm: 17.263689925, tokens: 89, grad_norm: 1.577933073}
  2: {loss: 4.68585873, held_out_loss: 4.555305958, lr: 0.0025, param_norm: 17.258701205, tokens: 93, grad_norm: 1.599923253}
  3: {loss: 4.5634594, held_out_loss: 4.4740839, lr: 0.005, param_norm: 17.257245362, tokens: 97, grad_norm: 1.496157646}
  4: {loss: 4.17728567, held_out_loss: 4.394761086, lr: 0.00452254, param_norm: 17.274384373, tokens: 89, grad_norm: 1.431756139}
  5: {loss: 4.21570587, held_out_loss: 4.352780342, lr: 0.00327254, param_norm: 17.29051645, tokens: 93, grad_norm: 1.400434732}
  6: {loss: 4.08091259, held_out_loss: 4.327444077, lr: 0.00172746, param_norm: 17.300299815, tokens: 97, grad_norm: 1.281601191}
  7: {loss: 3.91573381, held_out_loss: 4.319126606, lr: 0.000477458, param_norm: 17.303902736, tokens: 101, grad_norm: 1.253767967}
