# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=chatglm_v2
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=chatglm_v2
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
  trained_tensors: '17'
limits:
  families+family=chatglm_v2: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 5.510570049, grad_norm: 4.796234561}
  2: {loss: 5.266475201, grad_norm: 6.199477056}
  3: {loss: 4.611869335, grad_norm: 2.34327235}
  4: {loss: 5.311889648, grad_norm: 4.449605215}
  5: {loss: 5.528687954, grad_norm: 3.977209833}
  6: {loss: 5.307302952, grad_norm: 5.591811985}
