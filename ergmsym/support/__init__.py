"""Errors, limits, files, progress and the parallel map."""
