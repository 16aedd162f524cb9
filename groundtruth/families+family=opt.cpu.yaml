# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=opt
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=opt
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
  trained_tensors: '37'
limits:
  families+family=opt: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 3.488313675, grad_norm: 1.881616175}
  2: {loss: 2.791032314, grad_norm: 1.328756278}
  3: {loss: 3.006227016, grad_norm: 2.946514056}
  4: {loss: 3.396121502, grad_norm: 1.712205575}
  5: {loss: 3.460775852, grad_norm: 1.899558591}
  6: {loss: 2.652376175, grad_norm: 1.072120368}
