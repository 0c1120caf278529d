"""The convex–concave ascent, as a second opinion on the block optimiser."""

import dataclasses

import pytest

import ergmsym as es
from ergmsym.variational.convex_ascent import convex_ascent

TAMED = es.Model("K3", "beta*pos(x-1)^(1/3)")


@pytest.mark.parametrize(("beta", "n", "p"), [(3.5, 2000, 0.05), (1, None, 1e-12)])
def test_the_convex_ascent_agrees_with_the_block_optimiser(beta, n, p):
    result = es.meanfield(TAMED.at(beta=beta), n=n, p=p, blocks=2, convex=True)
    assert result.convex.phase == result.phase
    assert result.convex.value == pytest.approx(result.value, rel=1e-6)


def test_the_convex_ascent_exposes_a_false_optimum():
    result = es.meanfield(TAMED.at(beta=2.25), p=1e-4, blocks=2)
    best = result.candidates[0]
    false = dataclasses.replace(best, sizes=(best.sizes[0] / 3, 1 - best.sizes[0] / 3))
    assert convex_ascent(result.measure, [false]).value == pytest.approx(2.53169, abs=5e-6)
