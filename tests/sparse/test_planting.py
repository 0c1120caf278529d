"""The planted problem knows of a planting only what `Planting` states."""

from dataclasses import dataclass
from fractions import Fraction

import pytest
from flint import arb

import ergmsym as es
from ergmsym.engine.expressions.algebra import Constant, Symbol
from ergmsym.graphs.motifs.family import as_family
from ergmsym.model.constraint import Constraint, Relation
from ergmsym.sparse.planted_problem import PlantedProblem, maximum_value
from ergmsym.sparse.planting import Planting, planting_of
from ergmsym.support.result import Phase

A, B, D, X = (Symbol(name, True) for name in "abdx")


@dataclass(frozen=True)
class Fano(Planting):
    """The planted structures of the Fano plane, a 3-uniform hypergraph."""

    variables = (A, B, D)
    cost = A / 6 + (B + D) / 2
    densities = (1 + 7 * B + 7 * D**2 + A ** Fraction(7, 3),)

    def phase(self, planted):
        return Phase.of(clique=A in planted, hub=B in planted)


def least_cost(planting, *constraints):
    problem = PlantedProblem(planting, constraints=constraints)
    maximum = problem.maximize(arb(256), 12)
    assert maximum.isolated
    return float(maximum_value(maximum, 12, -1)), problem.optimizers(maximum, 12)


@pytest.mark.parametrize(("excess", "phase"), [(2, "hub"), (50, "clique")])
def test_a_tail_in_three_variables(excess, phase):
    phi, (best,) = least_cost(Fano(), Constraint(X, Relation.AT_LEAST, Constant(1 + excess)))
    assert phi == pytest.approx(min(excess / 14, excess ** (3 / 7) / 6), rel=1e-11)
    assert (best.phase, list(best.sizes)) == (phase, ["a", "b", "d"])


def test_a_gain_under_a_cap():
    """Without the cap, 3·log(x) would plant a clique with x far above 2."""
    cap = Constraint(X, Relation.AT_MOST, Constant(2))
    gain = es.Model(["K3"], "3*log(x)").expression
    problem = PlantedProblem(planting_of(as_family("K3")), gain, (cap,))
    (best,) = problem.optimizers(problem.maximize(arb(256), 12), 12)
    assert (best.phase, float(best.b)) == ("hub", pytest.approx(1 / 3, rel=1e-11))
