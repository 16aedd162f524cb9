schema: 1
recipe: gpt
platform: gpu
revision: 1
reason: The two losses that PaddleNLP's test demanded at commit 58db4d0, for its own checkpoint and data. Not run here.
date: 2026-12-25
sparse: true
steps:
  1: {loss: 11.008564949}
  20: {loss: 10.876321793}
