"""ψ and φ as formulas in free parameters: stationarity on each face, then comparison."""
