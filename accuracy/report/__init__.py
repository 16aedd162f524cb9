"""Verdict -> terminal, JSON and JUnit."""
