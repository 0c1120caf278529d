"""Markov chains on graphs: their state, their moves, and their diagnostics."""
