# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=jamba
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=jamba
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
  trained_tensors: '39'
limits:
  families+family=jamba: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 5.282160282, grad_norm: 6.940092931}
  2: {loss: 5.269485474, grad_norm: 9.479294264}
  3: {loss: 4.564348698, grad_norm: 3.955775023}
  4: {loss: 5.349680424, grad_norm: 7.699278128}
  5: {loss: 5.375855446, grad_norm: 6.256550523}
  6: {loss: 5.028030396, grad_norm: 8.861055518}
  7: {loss: 5.48500967, grad_norm: 6.94205019}
