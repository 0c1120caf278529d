"""The block optimiser under each kind of constraint, where the optimum is known."""

import math

import numpy as np
import pytest

from ergmsym.engine.expressions.algebra import Symbol
from ergmsym.engine.formulas.reading import read_number
from ergmsym.graphs.motifs.family import as_family
from ergmsym.model.constraint import Constraint, Relation
from ergmsym.model.measure import Ensemble
from ergmsym.variational.blocks import BlockModels
from ergmsym.variational.constrained import ConstrainedCost
from ergmsym.variational.multistart import multistart

P = 0.4


def constrained(motifs, *stated, p):
    ensemble = Ensemble.sparse(as_family(motifs), p=p)
    constraints = [
        Constraint(Symbol(name, True), Relation(relation), read_number(level, name))
        for name, relation, level in stated
    ]
    return ConstrainedCost(ensemble, constraints)


def cheapest(motifs, *stated, p=P, blocks=2):
    return multistart(constrained(motifs, *stated, p=p), blocks=blocks, seed=0)[0]


def uniform_cost(q):
    entropy = q * math.log(q / P) + (1 - q) * math.log((1 - q) / (1 - P))
    return entropy / 2 / (P**2 * math.log(1 / P))


@pytest.mark.parametrize(("relation", "level"), [("≥", 2), ("=", 2), ("≤", 0.5), ("=", 0.5)])
def test_one_constraint(relation, level):
    """C4 is a Sidorenko graph, and p is above the range in which upper tails break symmetry."""
    best = cheapest(["C4"], ("x", relation, level))
    assert best.cost == pytest.approx(uniform_cost(P * level**0.25), rel=1e-8)


def test_a_cap_on_stars_leaves_the_triangles_to_a_clique():
    """Unhindered, a hub with b = 2/3 gives the triangles, and x2 = 5/3."""
    best = cheapest(["K3", "P3"], ("x1", "≥", 3), ("x2", "≤", 1.3), p=1e-12, blocks=3)
    assert best.cost == pytest.approx(2 ** (2 / 3) / 2, rel=1e-3)


def test_an_equality_holds_a_hub_that_would_grow():
    p = 1e-12
    problem = constrained(["K3", "P3"], ("x1", "≥", 3), ("x2", "=", 1.3), p=p)
    sizes, full = np.array([[1.03 * p, 0.3 * p**2, 1]]), 30 - math.log(p)
    (end,) = problem.ascend(BlockModels(sizes, full * np.array([[1.0, 1, 0, 1, 1, 0]])))
    assert end.converged
    assert end.cost == pytest.approx(0.3 + 1.1 ** (2 / 3) / 2, rel=1e-3)
