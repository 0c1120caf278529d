"""Concrete graphs: their clique and hub, and their decomposition into cuts."""
