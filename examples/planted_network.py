"""A clique and a hub are planted in G(n,p), found again, and split off as cut matrices.

Usage: python examples/planted_network.py [FOLDER]
"""

import sys
from pathlib import Path

import ergmsym as es

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")

graph = es.planted_graph(2000, 0.25, a=1, b=1)
print(es.structure(graph), end="\n\n")

parts = es.decompose(graph, epsilon=0.5, p=0.25)
print(parts)
parts.plot(folder / "decomposition.png")
