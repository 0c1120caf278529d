"""Graphs: the type, its files, motifs, and what is measured on an observed one."""
