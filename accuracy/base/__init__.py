"""`check --base`: check out a git ref, train it, and hold the working tree to its numbers and its rules."""
