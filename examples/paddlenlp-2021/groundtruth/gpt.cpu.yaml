schema: 1
recipe: gpt
platform: cpu
revision: 1
reason: The same two steps of the built-in recipe, so that the suite can be tried on the logs of the built-in scripts.
date: 2026-12-25
sparse: true
steps:
  1: {loss: 6.89942646}
  20: {loss: 5.989084721}
