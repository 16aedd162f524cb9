# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=yuan
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=yuan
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
  trained_tensors: '31'
limits:
  families+family=yuan: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 3.610275984, grad_norm: 4.036660526}
  2: {loss: 2.504746437, grad_norm: 3.13311127}
  3: {loss: 3.001767635, grad_norm: 0.495051235}
  4: {loss: 3.608945847, grad_norm: 3.677129475}
  5: {loss: 3.620660305, grad_norm: 4.000980726}
