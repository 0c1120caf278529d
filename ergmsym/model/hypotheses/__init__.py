"""The hypotheses of the sparse limit theorem.

checker     their statement, and a verdict on each, for a point or a box of parameters
near_zero   the proof that h is bounded above as densities fall to 0
orders      orders of magnitude with parameters in their exponents, on which both rest
"""
