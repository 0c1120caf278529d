"""The sparse limit, n → ∞ and p → 0: plantings, T_F, ψ, φ, closed forms, tables and phases."""
