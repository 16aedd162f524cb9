# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=gemma
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=gemma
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
  families+family=gemma: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 6.918541431, grad_norm: 21.109429049}
  2: {loss: 6.239471912, grad_norm: 19.775109876}
  3: {loss: 4.587713718, grad_norm: 4.072117857}
  4: {loss: 6.919093609, grad_norm: 20.910689023}
  5: {loss: 6.648477554, grad_norm: 18.554552207}
  6: {loss: 7.274179935, grad_norm: 20.228250289}
  7: {loss: 7.042335033, grad_norm: 19.48999611}
  8: {loss: 6.50424099, grad_norm: 16.403169613}
  9: {loss: 6.689527035, grad_norm: 19.776207998}
