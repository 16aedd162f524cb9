# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=mistral
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=mistral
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
  families+family=mistral: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 5.53913641, grad_norm: 5.072471997}
  2: {loss: 5.470643997, grad_norm: 5.860016939}
  3: {loss: 4.574329853, grad_norm: 3.374696927}
  4: {loss: 5.492371559, grad_norm: 4.701404977}
  5: {loss: 5.505452633, grad_norm: 4.781440829}
