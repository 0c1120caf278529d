"""Symmetry breaking, after Lubetzky and Zhao (arXiv:1210.7013)."""
