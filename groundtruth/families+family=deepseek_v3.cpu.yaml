# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=deepseek_v3
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=deepseek_v3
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
  trained_tensors: '49'
limits:
  families+family=deepseek_v3: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 5.204498291, grad_norm: 5.750276935}
  2: {loss: 5.379272461, grad_norm: 6.310581961}
  3: {loss: 5.03623724, grad_norm: 5.182920385}
  4: {loss: 5.030362129, grad_norm: 5.829119933}
  5: {loss: 5.428917408, grad_norm: 7.132453301}
