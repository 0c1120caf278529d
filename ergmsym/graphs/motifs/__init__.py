"""Motifs: their names, independence polynomials, limit densities and homomorphism sums."""
