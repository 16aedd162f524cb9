# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: initialisation+plain
platform: cpu
revision: 1
reason: First baseline
date: 2026-12-31
reference: initialisation+plain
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
  sum.irregular: '-12.503'
  sum.gpt: '2.680'
  sum.llama: '4.503'
  sum.qwen: '-12.816'
  sum.qwen2: '4.503'
  sum.qwen2_moe: '3.616'
  sum.mistral: '5.706'
  sum.mixtral: '1.765'
  sum.gemma: '2.577'
  sum.deepseek_v2: '-13.109'
  sum.bloom: '1.069'
  sum.opt: '-6.872'
