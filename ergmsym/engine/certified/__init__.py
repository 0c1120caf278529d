"""Proved enclosures and global search. Knows nothing of graphs."""
