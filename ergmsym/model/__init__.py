"""The function h: parsing, hypotheses, and the models built on it."""
