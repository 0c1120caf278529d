"""Exact expressions, certified optimisation and phase tracing. Knows nothing of graphs."""
