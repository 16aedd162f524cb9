# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=bloom+relation=tp_random
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=bloom+relation=tp_random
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
finite_ranks: {families+family=bloom+relation=tp_random: [1]}
printed:
  loss: {decimals: 9, digits: 10}
  grad_norm: {decimals: 9, digits: 10}
limits:
  families+family=bloom+relation=tp_random: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 4.539903164, grad_norm: 1.193217774}
  2: {loss: 5.489638329, grad_norm: 2.112791677}
