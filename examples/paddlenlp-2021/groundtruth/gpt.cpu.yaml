schema: 1
recipe: gpt
platform: cpu
revision: 2
reason: The same two steps of the built-in recipe, so that the suite can be tried on the logs of the built-in scripts.
date: 2026-12-31
sparse: true
steps:
  1: {loss: 7.167796135}
  20: {loss: 6.640169621}
