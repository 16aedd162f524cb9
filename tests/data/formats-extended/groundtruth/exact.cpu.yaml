# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: exact
platform: cpu
revision: 1
reason: First
date: 2026-12-26
reference: exact
environment:
  device: cpu
printed:
  lr: {decimals: 6, digits: 4}
limits:
  exact: {loss: {atol: 1.0e-06}, grad_norm: {rtol: 0.0001}, lr: {rtol: 0.001}}
  known: {loss: {atol: 1.0e-06}, grad_norm: {rtol: 0.0001}, lr: {rtol: 0.001}}
steps:
  1: {loss: 4.857143, grad_norm: 1.92308, lr: 0.001}
  2: {loss: 4.714286, grad_norm: 1.84615, lr: 0.002}
  3: {loss: 4.571429, grad_norm: overflow, lr: 0.003}
  4: {loss: 4.428571, grad_norm: 1.69231, lr: 0.004}
  5: {loss: 4.285714, grad_norm: 1.61538, lr: 0.005}
  6: {loss: 4.142857, grad_norm: 1.53846, lr: 0.006}
  7: {loss: 4, grad_norm: 1.46154, lr: 0.007}
  8: {loss: 3.857143, grad_norm: 1.38462, lr: 0.008}
  9: {loss: 3.714286, grad_norm: 1.30769, lr: 0.009}
  10: {loss: 3.571429, grad_norm: 1.23077, lr: 0.01}
  11: {loss: 3.428571, grad_norm: 1.15385, lr: 0.011}
  12: {loss: 3.285714, grad_norm: 1.07692, lr: 0.012}
