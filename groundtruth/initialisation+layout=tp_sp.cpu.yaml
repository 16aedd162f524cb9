# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: initialisation+layout=tp_sp
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-31
reference: initialisation+layout=tp_sp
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
facts:
  sum.irregular: '24.815'
  sum.gpt: '6.510'
  sum.llama: '8.909'
  sum.qwen2: '8.909'
  sum.gemma: '5.718'
  sum.chatglm_v2: '-19.654'
