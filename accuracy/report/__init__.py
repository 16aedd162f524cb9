"""A result as the terminal, JUnit, Markdown and HTML show it."""
