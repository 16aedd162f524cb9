# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=gpt
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=gpt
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
  families+family=gpt: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 5.415302277, grad_norm: 3.765998752}
  2: {loss: 5.374079704, grad_norm: 3.917032264}
  3: {loss: 4.559714317, grad_norm: 2.337235025}
  4: {loss: 5.373779297, grad_norm: 3.699501704}
  5: {loss: 5.503345966, grad_norm: 2.94750477}
  6: {loss: 5.522360802, grad_norm: 3.372346483}
