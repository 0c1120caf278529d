"""The finite measure by Markov chains and by enumeration."""
