# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=mixtral
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=mixtral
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
  trained_tensors: '65'
limits:
  families+family=mixtral: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 5.196890354, grad_norm: 5.646916621}
  2: {loss: 5.477018833, grad_norm: 6.084788795}
  3: {loss: 4.755018711, grad_norm: 0.753641489}
  4: {loss: 5.352025986, grad_norm: 5.138171158}
  5: {loss: 5.327805042, grad_norm: 5.039000253}
  6: {loss: 5.293318272, grad_norm: 6.25007897}
