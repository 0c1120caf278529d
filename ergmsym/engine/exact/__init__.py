"""Exact forms of the values at isolated zeros, and proofs that two of them are equal."""
