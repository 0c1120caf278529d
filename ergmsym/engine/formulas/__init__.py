"""Formulas and exact numbers as users write them, and where they are defined."""
