import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import arb
from scipy.sparse import csr_array

from ergmsym.engine.certified.balls import working_precision
from ergmsym.graphs.motifs import homomorphisms
from ergmsym.graphs.motifs.family import as_motif
from ergmsym.graphs.motifs.homomorphisms import block_density, density, density_gradient

SMALL = ["K2", "P3", "K3", "C4", "C5", "K4", "K2,3", "K5", "K3+P3", "K3,3", "0-1,1-2,2-0,2-3,3-4"]


def by_definition(motif, weights, matrix):
    maps = itertools.product(range(len(weights)), repeat=motif.vertices)
    return sum(
        math.prod(weights[i] for i in image)
        * math.prod(matrix[image[u]][image[v]] for u, v in motif.edges)
        for image in maps
    )


def symmetric(rng, *shape):
    upper = np.triu(rng.random((*shape, shape[-1])))
    return upper + np.triu(upper, 1).mT


@pytest.mark.parametrize("name", SMALL)
def test_a_batch_of_matrices_matches_the_definition(name):
    motif, batch = as_motif(name), symmetric(np.random.default_rng(1), 2, 4)
    expected = [by_definition(motif, [1 / 4] * 4, matrix) for matrix in batch]
    assert density(motif, batch) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("name", [*SMALL, "petersen"])
def test_blocks_are_exact_in_fractions(name):
    motif = as_motif(name)
    sizes = [Fraction(1, 3), Fraction(2, 3)]
    matrix = [[Fraction(1, 7), 1], [1, Fraction(2, 5)]]
    assert block_density(motif, sizes, matrix) == by_definition(motif, sizes, matrix)


def test_blocks_take_polynomials_and_balls():
    w, q = sympy.symbols("w q")
    triangle = block_density(as_motif("K3"), [w, 1 - w], [[1, 0], [0, q]])
    assert sympy.expand(triangle - w**3 - (1 - w) ** 3 * q**3) == 0
    with working_precision(100):
        ball = block_density(as_motif("K4"), [arb(1) / 3, arb(2) / 3], [[1, 0], [0, 1]])
        assert (ball * 81).contains(17) and ball.rad() < 1e-25


@pytest.mark.parametrize("name", SMALL)
def test_sparse_and_byte_graphs_agree_with_a_batch(name, monkeypatch):
    monkeypatch.setattr(homomorphisms, "_ENTRIES", 300)
    monkeypatch.setattr(homomorphisms, "_DENSE_SIDE", 4)
    upper = np.triu(np.random.default_rng(2).random((18, 18)) < 0.3, 1)
    upper[:5, :5] = np.triu(np.ones((5, 5)), 1)
    upper[:, -1] = False
    graph, motif = (upper | upper.T).astype(np.uint8), as_motif(name)
    expected = density(motif, graph[None])[0]
    assert expected > 0
    assert density(motif, graph) == pytest.approx(expected, rel=1e-12)
    assert density(motif, csr_array(graph)) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("name", SMALL)
def test_gradients_match_differences(name):
    rng, motif, step = np.random.default_rng(3), as_motif(name), 1e-6
    matrix, way = symmetric(rng, 4), symmetric(rng, 4)
    value, gradient = density_gradient(motif, matrix)
    change = density(motif, matrix + step * way) - density(motif, matrix - step * way)
    assert value == pytest.approx(density(motif, matrix), rel=1e-12)
    assert np.triu(gradient * way).sum() == pytest.approx(change / (2 * step), rel=1e-7)
