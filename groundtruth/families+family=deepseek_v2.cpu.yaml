# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=deepseek_v2
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=deepseek_v2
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
  trained_tensors: '52'
limits:
  families+family=deepseek_v2: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 5.217099667, grad_norm: 4.892591337}
  2: {loss: 5.183977127, grad_norm: 5.688925743}
  3: {loss: 5.034462929, grad_norm: 4.90138065}
  4: {loss: 5.380858898, grad_norm: 5.238668794}
  5: {loss: 5.198782921, grad_norm: 4.838827521}
  6: {loss: 5.203814507, grad_norm: 5.146089277}
  7: {loss: 5.20815134, grad_norm: 5.110833421}
  8: {loss: 4.885223389, grad_norm: 4.938764035}
