"""Plain ways to measure what the verbs compute. They repeat the verbs' work on purpose."""
