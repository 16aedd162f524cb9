"""One file a command: its arguments, its printing and its exit code."""
