# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=rw
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=rw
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
  trained_tensors: '20'
limits:
  families+family=rw: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 3.434038639, grad_norm: 2.183142454}
  2: {loss: 2.686020136, grad_norm: 1.928712359}
  3: {loss: 2.989379406, grad_norm: 0.558352436}
  4: {loss: 3.536016464, grad_norm: 2.18031813}
  5: {loss: 3.435570002, grad_norm: 2.186208843}
  6: {loss: 2.724100113, grad_norm: 1.628787274}
  7: {loss: 2.669351101, grad_norm: 2.059577661}
