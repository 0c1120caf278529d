"""T_F is the limit of the density of F when a clique and a hub are planted."""

import math
from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
import sympy

import ergmsym as es
from ergmsym.claims.checks import approaches, estimated, proved, rounding
from ergmsym.claims.evidence import Claim, Evidence, NamedFormula, Series, Trend
from ergmsym.graphs.motifs.family import as_family
from ergmsym.graphs.motifs.motif import Motif

MOTIFS = as_family(["K3", "P5", "C4", "K2,3", "petersen", "K3+P3", "K4+K3"])
# Unequal, and not 1, so that each power of each size counts.
A, B = 2.0, 0.7
# The corrections are powers of √p.
DENSITIES = (1e-3, 1e-6, 1e-9, 1e-12)
# A component of v vertices has 3^v maps.
MOST_VERTICES = 12


def predict() -> list[sympy.Expr]:
    return [es.formula(motif) for motif in MOTIFS]


def measure(seed: int) -> list[list[float]]:
    return [planted_densities(motif, motif.max_degree) for motif in MOTIFS]


def planted_densities(motif: Motif, degree: int) -> list[float]:
    """The motif's x in the planted matrix, at each p."""
    return [_planted_x(motif, degree, A, B, p) for p in DENSITIES]


def _planted_x(motif: Motif, degree: int, a: float, b: float, p: float) -> float:
    """t(F)/p^e(F), with a clique on a share √a·p^(Δ/2) of the vertices and a hub on b·p^Δ."""
    log_planted = np.log([math.sqrt(a), b]) + math.log(p) * np.array([degree / 2, degree])
    log_shares = np.append(log_planted, np.log1p(-np.exp(log_planted).sum()))
    # The blocks are the clique, the hub and the rest. A full pair has 1/p times the usual density.
    log_ratios = -math.log(p) * np.array([[1, 1, 0], [1, 1, 1], [0, 1, 0]])
    x = 1.0
    for part in component_graphs(motif):
        maps = np.indices((3,) * len(part), dtype=np.int8).reshape(len(part), -1)
        log_terms = log_shares[maps].sum(axis=0)
        for u, v in part.edges:
            log_terms += log_ratios[maps[u], maps[v]]
        x *= float(np.exp(log_terms).sum())
    return x


def component_graphs(motif: Motif) -> list["nx.Graph[Any]"]:
    graph: nx.Graph[Any] = nx.Graph(motif.edges)
    parts = (graph.subgraph(part) for part in nx.connected_components(graph))
    return [nx.convert_node_labels_to_integers(part) for part in parts]


def compare(
    formulas: Sequence[sympy.Expr],
    measured: Sequence[Sequence[float]],
    motifs: Sequence[Motif] = MOTIFS,
) -> Evidence:
    every = []
    for motif, formula, values in zip(motifs, formulas, measured, strict=True):
        yield NamedFormula(f"T of {motif.name}", formula)
        limit = proved(formula.subs({es.a: A, es.b: B}))
        every.append(Series(f"x of {motif.name}", tuple(map(estimated, values)), limit))
        # Each term is the exponential of a sum of logarithms of p, which magnifies their rounding.
        yield approaches(every[-1], rounding(values[-1], terms=100 * len(motif.edges) ** 2))
    yield Trend(f"Planted densities at a = {A:g}, b = {B:g}", "p", DENSITIES, tuple(every))


CLAIM = Claim(
    "With a clique on √a·p^(Δ/2)·n vertices and a hub on b·p^Δ·n, x(F) tends to T_F(a,b) as p → 0.",
    "Cook and Dembo, arXiv:2208.06397",
    "A sum over all maps of F into clique, hub and rest, with no use of independent sets.",
    predict,
    measure,
    compare,
)
