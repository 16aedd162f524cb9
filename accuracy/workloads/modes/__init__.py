"""One module for each way of training. Each has `build(flags, weights)`, which returns a `Trainer`."""
