"""The mean-field objective from its definition, sharing no code with the optimiser."""

import itertools
import math

import mpmath
import numpy as np
from scipy.special import rel_entr


def homomorphisms(motif, weights, matrix):
    operands = [part for vertex in range(motif.vertices) for part in (weights, [vertex])]
    operands += [part for edge in motif.edges for part in (matrix, list(edge))]
    return float(np.einsum(*operands, [], optimize=len(weights) > 4))


def terms(measure, weights, matrix, filled=1):
    """x, and the entropy over r, where only the `filled` entries are pairs of vertices."""
    p = measure.p
    x = [homomorphisms(motif, weights, matrix) for motif in measure.motifs]
    entropy = filled * (rel_entr(matrix, p) + rel_entr(1 - matrix, 1 - p))
    return np.array(x) / measure.normalisers, weights @ entropy @ weights / (2 * measure.rate)


def matrix_terms(measure, matrix):
    off_diagonal = 1 - np.eye(measure.n)
    return terms(measure, np.full(measure.n, 1 / measure.n), matrix * off_diagonal, off_diagonal)


def block_terms(measure, sizes, densities):
    if measure.n is None:
        return terms(measure, np.array(sizes), np.array(densities))
    block = np.repeat(np.arange(len(sizes)), sizes)
    return matrix_terms(measure, np.array(densities)[np.ix_(block, block)])


def value_of(measure, x, cost):
    return float(measure.h(x)) - cost + measure.offset


def block_value(measure, sizes, densities):
    return value_of(measure, *block_terms(measure, sizes, densities))


def matrix_value(measure, matrix):
    return value_of(measure, *matrix_terms(measure, matrix))


def precise_value(model, h, optimum):
    """At n = ∞, with enough digits to outlast the cancellation at any p."""
    with mpmath.workdps(40 - 2 * model.degree * int(math.log10(optimum.p))):
        p, blocks = mpmath.mpf(optimum.p), range(len(optimum.sizes))
        sizes = [*optimum.sizes[:-1], 1 - mpmath.fsum(optimum.sizes[:-1])]
        odds = [[p / (1 - p) * mpmath.exp(tilt) for tilt in row] for row in optimum.tilts]
        x = [
            mpmath.fsum(
                mpmath.fprod(sizes[k] for k in place)
                * mpmath.fprod(1 / (1 + 1 / odds[place[u]][place[v]]) / p for u, v in motif.edges)
                for place in itertools.product(blocks, repeat=motif.vertices)
            )
            for motif in model.motifs
        ]
        cost = 0
        for i, j in itertools.product(blocks, repeat=2):
            q, rest = odds[i][j] / (1 + odds[i][j]), 1 / (1 + odds[i][j])
            entropy = q * mpmath.log(q / p) + rest * mpmath.log(rest / (1 - p))
            cost += entropy * sizes[i] * sizes[j] / 2
        return float(h(*x) + cost / (p**model.degree * mpmath.log(p)))
