"""The limit of large n and small p: the free energy, upper tails and closed forms."""
