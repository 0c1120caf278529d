"""Densities in a planted block matrix, by summing over every map of a motif into its blocks."""

import math
from typing import Any

import networkx as nx
import numpy as np

from ergmsym.graphs.motifs.motif import Motif

# A component of v vertices has 3^v maps.
MOST_VERTICES = 12


def component_graphs(motif: Motif) -> list["nx.Graph[Any]"]:
    graph: nx.Graph[Any] = nx.Graph(motif.edges)
    parts = (graph.subgraph(part) for part in nx.connected_components(graph))
    return [nx.convert_node_labels_to_integers(part) for part in parts]


def planted_x(motif: Motif, degree: int, a: float, b: float, p: float) -> float:
    """t(F)/p^e(F), with a clique on a share √a·p^(Δ/2) of the vertices and a hub on b·p^Δ."""
    log_planted = np.log([math.sqrt(a), b]) + math.log(p) * np.array([degree / 2, degree])
    log_shares = np.append(log_planted, np.log1p(-np.exp(log_planted).sum()))
    log_ratios = -math.log(p) * np.array([[1, 1, 0], [1, 1, 1], [0, 1, 0]])
    x = 1.0
    for part in component_graphs(motif):
        maps = np.indices((3,) * len(part), dtype=np.int8).reshape(len(part), -1)
        log_terms = log_shares[maps].sum(axis=0)
        for u, v in part.edges:
            log_terms += log_ratios[maps[u], maps[v]]
        x *= float(np.exp(log_terms).sum())
    return x
