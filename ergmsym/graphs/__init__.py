"""Graphs, with no model attached.

graph       `Graph`, and its conversion from arrays, pairs and networkx
scales      the sizes, as powers of p, of the cliques, hubs and cuts that matter
generators  `planted_graph`: G(n,p) with a clique and a hub
files/      reading and writing graph files
motifs/     the small graphs that a model counts, and homomorphism sums
observed/   what is measured on one large graph: its typical structure and its decomposition
"""
