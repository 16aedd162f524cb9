# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=mamba
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=mamba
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
  trained_tensors: '22'
limits:
  families+family=mamba: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 3.626646996, grad_norm: 1.798978421}
  2: {loss: 3.626646996, grad_norm: 1.798978421}
  3: {loss: 3.211671352, grad_norm: 0.988481309}
  4: {loss: 3.493197918, grad_norm: 1.223667288}
  5: {loss: 3.635655403, grad_norm: 1.72885879}
  6: {loss: 3.704416513, grad_norm: 1.625811599}
