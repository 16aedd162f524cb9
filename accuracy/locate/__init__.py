"""Hold a run's fingerprints against the expected ones, and name the first wrong tensor.

`pieces` does the arithmetic, `layouts` finds how the ranks split a tensor, `names` gives both sides the same names,
`walk` compares a step's tensors in the order of execution, and `blame` decides which is the first wrong one.

Each rank takes the fingerprint of the piece that it holds. Moving a piece to an offset only turns the phase of its
Fourier coefficients, so the checker can try arrangements of the pieces until one fits. The distance of two
fingerprints estimates `||got - expected|| / ||expected||`.

Besides the limits in docs/reference/probe.md, the search has these:
- In a static graph, a factor on all gradients that the clip takes out again leaves no trace.
- A sum over shards cannot say which shard is wrong, so all their ranks are named.
- Where a middle axis is split, or a sampler deals rows in turn, the order of the rows is checked only in part.
"""
