# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=codegen
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=codegen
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
  trained_tensors: '21'
limits:
  families+family=codegen: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 3.499104738, grad_norm: 1.654243725}
  2: {loss: 2.681114197, grad_norm: 1.423848496}
  3: {loss: 3.20094943, grad_norm: 0.739805609}
  4: {loss: 3.427961826, grad_norm: 1.614455552}
  5: {loss: 3.502933979, grad_norm: 1.645275207}
  6: {loss: 3.491199732, grad_norm: 1.629216907}
