"""Markov chains on graphs, many at a time.

bit_rows     graphs as rows of bits
target       the measure as a function of motif counts, and the counters
state        the records `Chains`, `Law` and `ChainTuning`, and the starts
kernels      the moves, each of which keeps the law exactly
runs         the driver that applies them, and its cost
adaptation   what changes during burn-in only: the tuning and the blocks
diagnostics  standard errors, effective sample size and R-hat
"""
