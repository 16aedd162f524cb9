# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=qwen2
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=qwen2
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
  trained_tensors: '27'
limits:
  families+family=qwen2: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 5.21659708, grad_norm: 5.66526268}
  2: {loss: 5.22927618, grad_norm: 5.722826966}
  3: {loss: 4.569712162, grad_norm: 0.744803265}
  4: {loss: 5.300143242, grad_norm: 6.328372758}
  5: {loss: 5.357351303, grad_norm: 5.416076256}
  6: {loss: 5.168056011, grad_norm: 4.311037968}
  7: {loss: 5.28739357, grad_norm: 5.284773773}
  8: {loss: 5.095019817, grad_norm: 5.934845982}
  9: {loss: 4.847788334, grad_norm: 6.105630518}
