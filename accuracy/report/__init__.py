"""Verdict -> terminal, JSON, JUnit, Markdown and HTML."""
