"""Bugs that are planted from outside the trainer. None logs anything. The `faults` command lists them."""
