# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: trainer-options+recipe=lora
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: 5da48808e252-dirty
reference: trainer-options+recipe=lora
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
  model_type: lora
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
  grad_clip: '0.38'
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
  weights_digest: sha256:824724d896f328e6
printed:
  loss: {decimals: 9, digits: 10}
limits:
  trainer-options+recipe=lora: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}}
  trainer-options+recipe=lora+layout=dp+checkpoint=plain: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=lora+layout=stage1+checkpoint=resharded+tuning=tuned: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=lora+layout=stage1+checkpoint=unified_twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=lora+layout=stage2+checkpoint=unified: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=lora+layout=stage2+checkpoint=resharded+recompute=full: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=lora+layout=stage3+checkpoint=plain_twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=lora+layout=tp+checkpoint=resharded: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=lora+layout=sp: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
  trainer-options+recipe=lora+layout=pp+checkpoint=unified_twice: {loss: {atol: 5.0e-06}, held_out_loss: {atol: 5.0e-06}, lr: {rtol: 1.0e-05}, param_norm: {rtol: 2.0e-06}, tokens: {atol: 0}, grad_norm: {rtol: 0.0001}, loss_between_ranks: {atol: 1.0e-07}}
steps:
  1: {loss: 4.53131819, held_out_loss: 4.626361847, lr: 0, param_norm: 17.94461692, tokens: 89, grad_norm: 0.399365425}
  2: {loss: 4.66649628, held_out_loss: 4.62296772, lr: 0.0025, param_norm: 17.945134846, tokens: 93, grad_norm: 0.390414536}
  3: {loss: 4.61259365, held_out_loss: 4.615635872, lr: 0.005, param_norm: 17.947313318, tokens: 97, grad_norm: 0.373167098}
  4: {loss: 4.49522877, held_out_loss: 4.609436989, lr: 0.00452254, param_norm: 17.951304696, tokens: 89, grad_norm: 0.425478041}
  5: {loss: 4.61802053, held_out_loss: 4.605307579, lr: 0.00327254, param_norm: 17.955791671, tokens: 93, grad_norm: 0.366807848}
  6: {loss: 4.51731014, held_out_loss: 4.602771759, lr: 0.00172746, param_norm: 17.958342948, tokens: 97, grad_norm: 0.427024961}
  7: {loss: 4.53778934, held_out_loss: 4.601992607, lr: 0.000477458, param_norm: 17.959134039, tokens: 101, grad_norm: 0.380842805}
