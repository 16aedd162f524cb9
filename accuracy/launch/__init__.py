"""Start a script, stop it on a timeout or a request, and record how it ended."""
