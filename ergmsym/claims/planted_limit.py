"""T_F is the limit of the density of F when a clique and a hub are planted."""

from collections.abc import Sequence

import sympy

import ergmsym as es
from ergmsym.claims.checks import estimated, proved, rounding
from ergmsym.claims.claim import Claim, Findings
from ergmsym.claims.evidence import Formula, Series, Trend
from ergmsym.claims.routes.planted import planted_x
from ergmsym.claims.trends import settles
from ergmsym.graphs.motifs.family import as_family
from ergmsym.graphs.motifs.motif import Motif

MOTIFS = as_family(["K3", "P5", "C4", "K2,3", "petersen", "K3+P3", "K4+K3"])
# Unequal, and not 1, so that each power of each size counts.
A, B = 2.0, 0.7
# The corrections are powers of √p.
DENSITIES = (1e-3, 1e-6, 1e-9, 1e-12)


def predict() -> list[sympy.Expr]:
    return [es.formula(motif) for motif in MOTIFS]


def measure(seed: int) -> list[list[float]]:
    return [planted_densities(motif, motif.max_degree) for motif in MOTIFS]


def planted_densities(motif: Motif, degree: int) -> list[float]:
    return [planted_x(motif, degree, A, B, p) for p in DENSITIES]


def compare(
    formulas: Sequence[sympy.Expr],
    measured: Sequence[Sequence[float]],
    motifs: Sequence[Motif] = MOTIFS,
) -> Findings:
    every = []
    for motif, formula, values in zip(motifs, formulas, measured, strict=True):
        yield Formula(f"T of {motif.name}", formula)
        limit = proved(formula.subs({es.a: A, es.b: B}))
        every.append(Series(f"x of {motif.name}", tuple(map(estimated, values)), limit))
        # Each term is the exponential of a sum of logarithms of p, which magnifies their rounding.
        yield settles(every[-1], rounding(values[-1], terms=100 * len(motif.edges) ** 2))
    yield Trend(f"Planted densities at a = {A:g}, b = {B:g}", "p", DENSITIES, tuple(every))


CLAIM = Claim(
    "With a clique on √a·p^(Δ/2)·n vertices and a hub on b·p^Δ·n, x(F) tends to T_F(a,b) as p → 0.",
    "Cook and Dembo, arXiv:2208.06397",
    "A sum over all maps of F into clique, hub and rest, with no use of independent sets.",
    predict,
    measure,
    compare,
)
