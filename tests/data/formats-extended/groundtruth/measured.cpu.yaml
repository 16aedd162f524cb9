# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: measured
platform: cpu
revision: 1
reason: First
date: 2026-12-26
reference: measured
environment:
  device: cpu
limits:
  measured: {loss: {atol: 0.0006}}
steps:
  1: {loss: 4.857311}
  2: {loss: 4.714365}
  3: {loss: 4.571585}
  4: {loss: 4.428731}
  5: {loss: 4.285897}
  6: {loss: 4.142897}
  7: {loss: 4.000067}
  8: {loss: 3.857297}
  9: {loss: 3.714341}
  10: {loss: 3.571539}
  11: {loss: 3.428667}
  12: {loss: 3.28584}
