# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=bloom
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=bloom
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
  trained_tensors: '30'
limits:
  families+family=bloom: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 5.591172695, grad_norm: 3.200403553}
  2: {loss: 5.556470394, grad_norm: 3.447369621}
  3: {loss: 4.572166443, grad_norm: 2.150764337}
  4: {loss: 5.701984406, grad_norm: 3.11520343}
  5: {loss: 5.40960598, grad_norm: 3.704935267}
  6: {loss: 5.263171196, grad_norm: 3.913432733}
