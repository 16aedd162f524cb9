# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=qwen2_moe
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=qwen2_moe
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
  trained_tensors: '79'
limits:
  families+family=qwen2_moe: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 5.305624485, grad_norm: 3.417921765}
  2: {loss: 5.511874676, grad_norm: 3.470631225}
  3: {loss: 4.75945425, grad_norm: 0.7417501}
  4: {loss: 5.187030315, grad_norm: 3.696889848}
  5: {loss: 5.290200233, grad_norm: 3.249137006}
  6: {loss: 5.411771297, grad_norm: 3.346374057}
  7: {loss: 5.345090866, grad_norm: 3.369179694}
  8: {loss: 5.287290573, grad_norm: 3.353130049}
