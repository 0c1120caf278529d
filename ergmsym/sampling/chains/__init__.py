"""Markov chains on graphs, many at a time.

bit_rows     graphs as rows of bits
counters     the counts of motifs in them
listing      homomorphisms in them, by a plan derived from the motif
triples      3-graphs as bits, which `triple_counters` counts in
target       the measure, as a function of those counts
state        the record `Chains`, and the starts
labelling    the blocks of the vertices, as part of the state
axis         a scale for one count, along which windows are placed
law          the family of laws that chains follow
selection    which pairs a sweep visits
schedule     in what order, and under how many tests
kernels      the moves, each of which keeps the law exactly
runs         the driver that applies them, and tunes them
costs        what a run will cost, and its limits
diagnostics  standard errors, effective sample size and R-hat
"""
