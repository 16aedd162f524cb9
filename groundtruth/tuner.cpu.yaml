# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: tuner
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-25
commit: 945a83a72780
reference: acc_tuner_plan
environment:
  device: cpu
  processor: AMD EPYC
  python: 3.11.7
  paddlepaddle: 3.3.1
  paddle_commit: 7688495538f4d6c1893f084dd238a402e8f68ab6
  paddlenlp: 3.0.0b4
  numpy: 1.26.4
flags:
  vocab_size: '1000'
  hidden_size: '64'
  num_hidden_layers: '2'
  num_attention_heads: '8'
  intermediate_size: '256'
  max_position_embeddings: '512'
  global_batch_size: '8'
  max_seq_len: '512'
  max_lr: '1e-05'
  grad_clip: '0.2'
  cluster_devices: '8'
facts:
  meshes: '[[0, 1, 2, 3], [4, 5, 6, 7]]'
  cost: '335.106'
  plan.inputs: '[-1, -1] on [0, 1, 2, 3]'
  plan.gpt.embeddings.word_embeddings.weight: '[0, -1] on [0, 1, 2, 3]'
  plan.gpt.embeddings.position_embeddings.weight: '[-1, -1] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.self_attn.q_proj.weight: '[-1, 0] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.self_attn.q_proj.bias: '[0] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.self_attn.k_proj.weight: '[-1, 0] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.self_attn.k_proj.bias: '[0] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.self_attn.v_proj.weight: '[-1, 0] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.self_attn.v_proj.bias: '[0] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.self_attn.out_proj.weight: '[0, -1] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.self_attn.out_proj.bias: '[-1] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.linear1.weight: '[-1, 0] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.linear1.bias: '[0] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.linear2.weight: '[0, -1] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.linear2.bias: '[-1] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.norm1.weight: '[-1] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.norm1.bias: '[-1] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.norm2.weight: '[-1] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.0.norm2.bias: '[-1] on [0, 1, 2, 3]'
  plan.gpt.decoder.layers.1.self_attn.q_proj.weight: '[-1, 0] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.self_attn.q_proj.bias: '[0] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.self_attn.k_proj.weight: '[-1, 0] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.self_attn.k_proj.bias: '[0] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.self_attn.v_proj.weight: '[-1, 0] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.self_attn.v_proj.bias: '[0] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.self_attn.out_proj.weight: '[0, -1] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.self_attn.out_proj.bias: '[-1] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.linear1.weight: '[-1, 0] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.linear1.bias: '[0] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.linear2.weight: '[0, -1] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.linear2.bias: '[-1] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.norm1.weight: '[-1] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.norm1.bias: '[-1] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.norm2.weight: '[-1] on [4, 5, 6, 7]'
  plan.gpt.decoder.layers.1.norm2.bias: '[-1] on [4, 5, 6, 7]'
  plan.gpt.decoder.norm.weight: '[-1] on [4, 5, 6, 7]'
  plan.gpt.decoder.norm.bias: '[-1] on [4, 5, 6, 7]'
