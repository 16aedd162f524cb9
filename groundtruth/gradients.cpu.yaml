# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: gradients
platform: cpu
revision: 1
reason: First truth
date: 2026-12-26
commit: 962471c8cd73-dirty
reference: acc_gradients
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
facts:
  data_digest: sha256:3d04cf6eb2896c61
