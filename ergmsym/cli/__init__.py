"""Options in, results out; no mathematics."""
