# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+family=gptj
platform: cpu
revision: 1
reason: First truth
date: 2026-12-31
commit: da6ba84cc394-dirty
reference: families+family=gptj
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
  trained_tensors: '25'
limits:
  families+family=gptj: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 3.472174406, grad_norm: 1.638663265}
  2: {loss: 2.60116744, grad_norm: 1.442974349}
  3: {loss: 3.211638689, grad_norm: 1.279591093}
  4: {loss: 3.366720438, grad_norm: 1.605690528}
  5: {loss: 3.480018139, grad_norm: 1.632789598}
  6: {loss: 3.484360933, grad_norm: 1.682538616}
