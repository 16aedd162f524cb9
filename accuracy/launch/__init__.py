"""Start runs, stop them on a timeout or a request, and record how they ended."""
