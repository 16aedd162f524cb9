"""Suite file -> validated tasks and runs."""
