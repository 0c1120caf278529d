"""Tables of motifs as text, Markdown, CSV, JSON and LaTeX, written a row at a time."""
