"""Bounds on ψ and φ from convex programs. They share no search with what they check."""
