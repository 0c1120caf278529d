"""The hypotheses of the limit theorem, and the one checker that decides them."""
