"""Bounds from convexity. They share no search with what they check."""
