"""The table in docs/dense.md, against the census, on every graph with five vertices."""

from itertools import combinations, permutations, product
from pathlib import Path

import numpy as np
import pytest
from scipy.special import comb, logsumexp

import ergmsym as es

N = 5
VALUES = {"alpha": 0.7, "beta1": -0.4, "beta2": 0.9, "beta3": 0.3}
PAGE = Path(__file__).parents[2] / "docs" / "dense.md"


def table():
    section = PAGE.read_text(encoding="utf-8").partition("## Other conventions")[2]
    lines = [line for line in section.splitlines() if line.startswith("| ")]
    header, *rows = ([cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def statistics():
    """Homomorphism densities by motif, and subgraph counts by ergm's terms."""
    graphs = np.zeros((2 ** comb(N, 2, exact=True), N, N))
    graphs[:, *np.triu_indices(N, 1)] = list(product([0, 1], repeat=comb(N, 2, exact=True)))
    graphs = graphs + graphs.mT
    degrees = graphs.sum(axis=2)

    def closed(cycles):
        return sum(graphs[:, cycle, np.roll(cycle, 1)].prod(axis=1) for cycle in cycles)

    return {
        "K2": degrees.sum(axis=1) / N**2,
        "P3": (degrees**2).sum(axis=1) / N**3,
        "K3": closed(product(range(N), repeat=3)) / N**3,
        "C4": closed(product(range(N), repeat=4)) / N**4,
        "edges": degrees.sum(axis=1) / 2,
        "kstar(2)": comb(degrees, 2).sum(axis=1),
        "triangle": closed(combinations(range(N), 3)),
        "cycle(4)": closed(permutations(range(N), 4)) / 8,
    }


@pytest.mark.parametrize(
    ("coefficient", "statistic", "scale"),
    [
        ("Chatterjee–Diaconis", "Motif", N**2),
        ("Lubetzky–Zhao", "Motif", comb(N, 2)),
        ("ergm coefficient", "ergm term", 1),
    ],
)
def test_each_convention_gives_the_partition_function(coefficient, statistic, scale):
    model = es.DenseModel(["P3", "K3", "C4"], "beta1*x1 + beta2*x2 + beta3*x3").at(VALUES)
    known = statistics()
    exponent = scale * sum(
        float(es.parse(row[coefficient]).subs({**VALUES, "n": N})) * known[row[statistic]]
        for row in table()
    )
    assert logsumexp(exponent) == pytest.approx(es.census(model, n=N).log_partition, rel=1e-12)
