"""The command line: its arguments, and the exit code of whatever happens."""
