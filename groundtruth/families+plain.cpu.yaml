# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: families+plain
platform: cpu
revision: 3
reason: Two more of the shared rotary embeddings
date: 2026-12-31
commit: f98bfd6f50bb-dirty
reference: families+plain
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
  families+plain: {loss: {rtol: 2.0e-06}, grad_norm: {rtol: 5.0e-05}}
steps:
  1: {loss: 5.494752407, grad_norm: 4.216310866}
  2: {loss: 5.517309189, grad_norm: 5.478774562}
  3: {loss: 4.569712162, grad_norm: 0.743451104}
  4: {loss: 5.431368351, grad_norm: 4.863416604}
  5: {loss: 5.341654301, grad_norm: 3.880988933}
  6: {loss: 5.106491566, grad_norm: 4.877855421}
  7: {loss: 5.306704521, grad_norm: 3.991421278}
  8: {loss: 5.273392677, grad_norm: 4.013772844}
  9: {loss: 5.203249931, grad_norm: 3.908042564}
  10: {loss: 5.130185604, grad_norm: 4.706206806}
  11: {loss: 5.393051147, grad_norm: 4.354408838}
  12: {loss: 5.631757736, grad_norm: 4.920352563}
  13: {loss: 5.021440983, grad_norm: 6.719075004}
  14: {loss: 5.244246483, grad_norm: 5.56635863}
  15: {loss: 5.378903389, grad_norm: 7.994169729}
