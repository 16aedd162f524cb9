"""One module a command. Each has a `run` that takes the parsed arguments and returns the exit code."""
