"""Formula tables: which motifs they list, and what each row says."""
