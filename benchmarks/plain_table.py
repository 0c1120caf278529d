"""The peer of `ergmsym table --vertices 7`: it lists subsets, and builds each row in sympy."""

from itertools import combinations

import networkx as nx
import sympy

a, b = sympy.symbols("a b")


def rows():
    for graph in nx.graph_atlas_g():
        if len(graph) < 3 or not nx.is_connected(graph):
            continue
        degree = max(d for _, d in graph.degree)
        core = [v for v, d in graph.degree if d == degree]
        hub = sum(
            b**size
            for size in range(len(core) + 1)
            for subset in combinations(core, size)
            if not any(graph.has_edge(u, v) for u, v in combinations(subset, 2))
        )
        regular = len(core) == len(graph)
        density = hub + a ** sympy.Rational(len(graph), 2) * int(regular)
        exponent = sympy.Rational(degree, graph.size())
        yield f"{len(graph)}  {graph.size()}  {degree}  {regular}  {hub}  {density}  {exponent}"


if __name__ == "__main__":
    print("\n".join(rows()))
