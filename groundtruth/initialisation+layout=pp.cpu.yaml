# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: initialisation+layout=pp
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-31
reference: initialisation+layout=pp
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
  sum.irregular: '39.398'
  sum.gpt: '4.802'
  sum.llama: '0.522'
  sum.qwen: '11.778'
  sum.qwen2: '0.522'
  sum.qwen2_moe: '13.309'
  sum.gemma: '1.211'
  sum.deepseek_v2: '58.545'
