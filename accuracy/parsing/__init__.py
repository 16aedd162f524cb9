"""Bytes -> table."""
