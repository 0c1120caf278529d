"""Routes over graphs and block matrices: `solve --dense`, `meanfield` and `census`.

The oracle counts homomorphisms by summing over all maps. It knows the best constant density, and
a random search among two blocks, so it can refute an optimum but confirms only that it is attained.
"""

from itertools import combinations, product

import numpy as np
from scipy.special import entr, expit, logsumexp, rel_entr

import ergmsym as es

from .arithmetic import DOUBLES, evaluate
from .cases import Case, GaveUp, Route, Wrong
from .grammar import draw_finite, draw_motifs, draw_number
from .motifs import density_names, edges, order
from .search import FINE, maximise


def density(motif, sizes, matrices):
    """t(F, W) for each block matrix W. Axis 0 runs over the matrices."""
    operands = [item for edge in edges(motif) for item in (matrices, [..., *edge])]
    operands += [item for v in range(order(motif)) for item in (sizes, [..., v])]
    return np.einsum(*operands, [...], optimize="greedy")


def h_of(case, sizes, matrices, p=1):
    objective = case.objective
    x = [density(motif, sizes, matrices) / p ** len(edges(motif)) for motif in case.motifs]
    return evaluate(objective.h, dict(zip(objective.names, x, strict=True)), DOUBLES), x


def block_value(case, sizes, matrices):
    """The free energy of block matrices as n → ∞: dense, or at the case's p and over r."""
    if "p" in case.options:
        p = float(case.options["p"])
        entropy = rel_entr(matrices, p) + rel_entr(1 - matrices, 1 - p)
        cost = entropy / (p**case.objective.degree * np.log(1 / p))
    else:
        p = 1
        cost = float(case.values["alpha"]) * matrices - entr(matrices) - entr(1 - matrices)
    mean_cost = np.einsum("...i,...ij,...j", sizes, cost, sizes)
    return h_of(case, sizes, matrices, p)[0] - mean_cost / 2


def best_constant(case):
    def value(odds):
        matrices = (odds / (1 + odds))[..., None, None]
        return block_value(case, np.ones((*odds.shape, 1)), matrices)

    return maximise(value, [], (), FINE)[1]


def best_two_blocks(case, random):
    """The best value found by perturbing random matrices, ever less, and keeping each gain."""
    generator = np.random.default_rng(random.getrandbits(32))
    logits, values = generator.normal(-1, 3, (150, 4)), np.full(150, -np.inf)
    for spread in np.geomspace(3, 0.003, 80):
        tried = logits + spread * generator.normal(size=logits.shape)
        sizes, matrices = expit(tried[:, :1] * [1, -1]), expit(tried[:, [[1, 2], [2, 3]]])
        found = block_value(case, sizes, matrices)
        logits, values = np.where((found > values)[:, None], tried, logits), np.fmax(found, values)
    return values.max()


def check_equal(name, claimed, expected, tolerance=1e-9):
    if not np.allclose(claimed, expected, rtol=tolerance, atol=tolerance):
        raise Wrong(f"{name} is said to be {claimed}, and the oracle has {expected}")


def check_not_beaten(case, name, claimed, random, tolerance=1e-9):
    found = max(best_constant(case), best_two_blocks(case, random))
    if found > claimed + tolerance * (1 + abs(claimed)):
        raise Wrong(f"{name} is said to be {claimed}, but two blocks give {found}")


def draw_dense(random):
    motifs = draw_motifs(random, [1, 1, 2, 3])
    shapes = ["X", "X", "X", "X^0.6", "X^2", "sqrt(X)", "log(1+5*X)", "min(X,0.3)", "tanh(3*X)"]
    terms = [
        random.choice("+++-")
        + draw_number(random, -1, 0.7)
        + "*"
        + random.choice(shapes).replace("X", x)
        for x in density_names(len(motifs))
    ]
    values = {"alpha": f"{random.uniform(-2, 6):.2f}"}
    return Case(motifs, "".join(terms).removeprefix("+"), values, options={"dense": True})


def judge_dense(case, answer, random):
    constant = float(answer.best_constant.upper)
    check_equal("the best constant's value", constant, best_constant(case))
    check_not_beaten(case, "ψ's upper end", float(answer.psi.upper), random)
    attained = constant
    if answer.symmetry == "broken":
        attained = block_value(
            case, *map(np.array, (answer.witness.sizes, answer.witness.densities))
        )
        if attained < constant - 1e-12:
            raise Wrong(f"the witness gives {attained}, less than a constant's {constant}")
    check_equal("ψ's lower end", float(answer.psi.lower), attained)
    if answer.symmetry == "undecided":
        raise GaveUp("right, but the symmetry is undecided")


def draw_meanfield(random):
    return draw_finite(random, {"p": random.choice(["0.3", "0.2", "0.1", "0.05", "0.01"])})


def judge_meanfield(case, answer, random):
    attained = block_value(case, np.array(answer.sizes), np.array(answer.densities))
    check_equal("Ψ/r", answer.value, attained, 1e-6)
    check_not_beaten(case, "Ψ/r", answer.value, random, 1e-6)
    if answer.upper_bound is not None and attained > answer.upper_bound + 1e-6 * (
        1 + abs(attained)
    ):
        raise Wrong(f"the upper bound {answer.upper_bound} is below the value {attained}")


def draw_census(random):
    case = draw_finite(random, {"n": 5, "p": draw_number(random, -1.3, -0.1)})
    return case if max(map(order, case.motifs)) <= 5 else draw_census(random)


def judge_census(case, answer, random):
    n, p = case.options["n"], float(case.options["p"])
    pairs = np.array(list(combinations(range(n), 2)))
    present = np.array(list(product([0.0, 1.0], repeat=len(pairs))))
    matrices = np.zeros((len(present), n, n))
    matrices[:, pairs[:, 0], pairs[:, 1]] = matrices[:, pairs[:, 1], pairs[:, 0]] = present
    h, x = h_of(case, np.full((len(present), n), 1 / n), matrices, p)
    rate = n**2 * p**case.objective.degree * np.log(1 / p)
    log_weights = rate * h + np.log(np.where(present, p, 1 - p)).sum(axis=1)
    check_equal("Λ", answer.log_partition, logsumexp(log_weights))
    # Rounding in a large exponent is a relative error in a weight.
    tolerance = 1e-9 + 1e-14 * abs(log_weights.max())
    law = np.exp(log_weights - logsumexp(log_weights))
    check_equal("E x", answer.x, np.array(x) @ law, tolerance)
    check_equal("E e(G)", answer.edges, present.sum(axis=1) @ law, tolerance)


DENSE = Route(
    "solve",
    draw_dense,
    lambda case: es.solve(es.DenseModel(case.motifs, case.h).at(case.values)),
    judge_dense,
)
MEANFIELD = Route(
    "meanfield",
    draw_meanfield,
    lambda case: es.meanfield(case.model(), **case.options),
    judge_meanfield,
)
CENSUS = Route(
    "census", draw_census, lambda case: es.census(case.model(), **case.options), judge_census
)
