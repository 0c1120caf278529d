"""Exact expressions, and the one walk that evaluates them in any arithmetic."""
