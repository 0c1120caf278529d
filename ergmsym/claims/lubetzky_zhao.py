"""When an upper tail at fixed p is best met by raising the density evenly, and when not."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

import ergmsym as es
from ergmsym.claims.checks import Allowance, check, estimated, proved, theorem
from ergmsym.claims.evidence import Claim, Evidence, Reading
from ergmsym.claims.float_search import Change, edge_cost, find_changes, succession
from ergmsym.support.result import Phase

# The densities u whose triangle counts the tails ask for.
TARGETS = (0.2, 0.4, 0.7)
# Near the boundary the gain from breaking is second order, and hides in the optimiser's error.
WIDTH = 2e-3
# A regular motif of degree 3, and the nodes of the grid on which its minorant is taken.
CUBIC, CUBIC_P, NODES = "K4", 0.1, 100_001
# The two γ lie on either side of Δ/e(F) = 2/3.
MODEL = es.DenseModel(["K3"], "beta*x^gamma").at(alpha=3)
GAMMAS, BETAS = (0.6, 0.7), (0.5, 1.0, 1.25, 1.5, 1.75, 2.0, 3.0)


class Predicted(NamedTuple):
    """The p below which each target breaks; K4's contact points; whether each γ ever breaks."""

    boundary: list[float]
    contacts: list[Reading]
    breaks: list[bool]


class Measured(NamedTuple):
    changes: list[list[Change]]
    contacts: list[float]
    breaks: list[bool]


def predict() -> Predicted:
    criterion = es.tail(CUBIC, p=CUBIC_P)
    (triangle,) = MODEL.motifs
    return Predicted(
        [1 / (1 + (1 / u - 1) ** (1 / (1 - 2 * u))) for u in TARGETS],
        list(map(proved, criterion.contact_points)),
        [gamma * len(triangle.edges) < triangle.max_degree for gamma in GAMMAS],
    )


def measure(seed: int) -> Measured:
    def ever_breaks(gamma: float) -> bool:
        fields = (es.meanfield(MODEL.at(beta=beta, gamma=gamma), seed=seed) for beta in BETAS)
        return any(field.phase is not Phase.UNIFORM for field in fields)

    changes = [find_changes(partial(_symmetry, u), (0.05, 0.15), WIDTH) for u in TARGETS]
    return Measured(changes, _chord_ends(degree=3), list(map(ever_breaks, GAMMAS)))


def _symmetry(u: float, p: float) -> str:
    """Whether the cheapest blocks that have the triangles of G(n,u) are more than one."""
    tail = es.tail("K3", excess=(u / p) ** 3 - 1, p=p)
    return _word(len(tail.optimizers[0].sizes) > 1)


def _chord_ends(degree: int) -> list[float]:
    """The ends of the chord that the convex minorant of (u^Δ, I_p(u)) takes in place of the curve.

    The minorant's slopes are the isotonic regression of the curve's own.
    """
    u = np.linspace(CUBIC_P, 1, NODES)
    rises, runs = np.diff(edge_cost(u, CUBIC_P)), np.diff(u**degree)
    touching = isotonic_regression(rises / runs, weights=runs).blocks
    widest = np.diff(touching).argmax()
    return [float(u[node]) for node in touching[widest : widest + 2]]


def _word(broken: bool) -> str:
    return "broken" if broken else "symmetric"


def compare(predicted: Predicted, measured: Measured) -> Evidence:
    for u, boundary, changes in zip(TARGETS, predicted.boundary, measured.changes, strict=True):
        for change in changes:
            yield check(f"boundary p, K3, u = {u}", theorem(boundary), change.place, change.bracket)
        order = estimated(succession([(change.below, change.above) for change in changes]))
        yield check(f"as p rises, K3, u = {u}", theorem("broken → symmetric"), order)
    spacing = Allowance(1 / NODES, "the spacing of the grid")
    for end, contact, found in zip(
        ("lower", "upper"), predicted.contacts, measured.contacts, strict=True
    ):
        name = f"{end} contact point, {CUBIC}, p = {CUBIC_P}"
        yield check(name, contact, estimated(found), spacing)
    for gamma, stated, found in zip(GAMMAS, predicted.breaks, measured.breaks, strict=True):
        name = f"h = β·x^{gamma} of K3, α = 3, at worst"
        yield check(name, theorem(_word(stated)), estimated(_word(found)))


CLAIM = Claim(
    "For regular F, the tail t(F) ≥ u^e(F) has a uniform optimiser just when (u^Δ, I_p(u)) is on"
    " the convex minorant. The dense model β·x^γ breaks symmetry only if γ·e(F) < Δ.",
    "Lubetzky and Zhao, arXiv:1210.7013",
    "Bisection on whether block matrices beat the constant; and a minorant taken on a grid.",
    predict,
    measure,
    compare,
)
