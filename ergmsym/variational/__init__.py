"""Mean field at finite n and p: blocks, the full matrix and convex bounds."""
