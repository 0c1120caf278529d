"""Each theorem as a prediction set against an independent measurement."""
