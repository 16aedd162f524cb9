# Recorded by `accuracy update`. The limits that apply live in the suite; those here are a record.
schema: 1
recipe: noisy
platform: cpu
revision: 1
reason: Seeds
date: 2026-12-26
reference: noisy
environment:
  device: cpu
limits:
  noisy: {loss: {noise: true}}
steps:
  1: {loss: 4.857311, grad_norm: 1.92308, loss_repeat2: 4.857283, grad_norm_repeat2: 1.92308, loss_repeat3: 4.857255, grad_norm_repeat3: 1.92308}
  2: {loss: 4.714365, grad_norm: 1.84615, loss_repeat2: 4.714448, grad_norm_repeat2: 1.84615, loss_repeat3: 4.714331, grad_norm_repeat3: 1.84615}
  3: {loss: 4.571585, grad_norm: overflow, loss_repeat2: 4.571446, grad_norm_repeat2: overflow, loss_repeat3: 4.571507, grad_norm_repeat3: overflow}
  4: {loss: 4.428731, grad_norm: 1.69231, loss_repeat2: 4.428596, grad_norm_repeat2: 1.69231, loss_repeat3: 4.42866, grad_norm_repeat3: 1.69231}
  5: {loss: 4.285897, grad_norm: 1.61538, loss_repeat2: 4.285784, grad_norm_repeat2: 1.61538, loss_repeat3: 4.285771, grad_norm_repeat3: 1.61538}
  6: {loss: 4.142897, grad_norm: 1.53846, loss_repeat2: 4.142942, grad_norm_repeat2: 1.53846, loss_repeat3: 4.142886, grad_norm_repeat3: 1.53846}
  7: {loss: 4.000067, grad_norm: 1.46154, loss_repeat2: 4.00014, grad_norm_repeat2: 1.46154, loss_repeat3: 4.000113, grad_norm_repeat3: 1.46154}
  8: {loss: 3.857297, grad_norm: 1.38462, loss_repeat2: 3.857156, grad_norm_repeat2: 1.38462, loss_repeat3: 3.857316, grad_norm_repeat3: 1.38462}
  9: {loss: 3.714341, grad_norm: 1.30769, loss_repeat2: 3.714403, grad_norm_repeat2: 1.30769, loss_repeat3: 3.714465, grad_norm_repeat3: 1.30769}
  10: {loss: 3.571539, grad_norm: 1.23077, loss_repeat2: 3.571557, grad_norm_repeat2: 1.23077, loss_repeat3: 3.571475, grad_norm_repeat3: 1.23077}
  11: {loss: 3.428667, grad_norm: 1.15385, loss_repeat2: 3.42877, grad_norm_repeat2: 1.15385, loss_repeat3: 3.428572, grad_norm_repeat3: 1.15385}
  12: {loss: 3.28584, grad_norm: 1.07692, loss_repeat2: 3.285773, grad_norm_repeat2: 1.07692, loss_repeat3: 3.285806, grad_norm_repeat3: 1.07692}
