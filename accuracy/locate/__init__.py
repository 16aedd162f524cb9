"""Hold a run's fingerprints against the expected ones, and name the first wrong tensor.

`pieces` does the arithmetic, `layouts` finds how the ranks split a tensor, `names` gives both sides the same names,
`walk` compares a step's tensors in the order of execution, and `blame` decides which is the first wrong one.
"""
