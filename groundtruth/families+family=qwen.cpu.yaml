# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=qwen
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=qwen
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
  trained_tensors: '19'
limits:
  families+family=qwen: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 5.130999088, grad_norm: 4.80293745}
  2: {loss: 5.160340309, grad_norm: 4.577415879}
  3: {loss: 4.925692558, grad_norm: 4.496063744}
  4: {loss: 5.216799259, grad_norm: 4.450474426}
  5: {loss: 5.127326488, grad_norm: 5.237142854}
  6: {loss: 5.494922638, grad_norm: 3.402819441}
  7: {loss: 5.233566761, grad_norm: 4.110168698}
