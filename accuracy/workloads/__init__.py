"""The Paddle programs under test. They run only as child processes and speak only through logs."""
