"""Whatever is nearly optimal is near an optimal clique–hub."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import ergmsym as es
from ergmsym.claims.checks import Allowance, approaches, check, theorem
from ergmsym.claims.evidence import Basis, Claim, Evidence, NamedFormula, Reading, Series, Trend
from ergmsym.claims.float_search import edge_cost
from ergmsym.sparse.free_energy import free_energy
from ergmsym.support.arrays import Floats

# At this β a hub and a clique tie, so the near-optimisers must split between the two.
BETA = 16 / 9
MODEL = es.Model(["K3"], "beta*pos(x-1)^(1/3)").at(beta=BETA)
P = 1e-12
DEFICITS = (1e-2, 1e-4, 1e-6)
WALKERS, CLIMB, WANDER = 200, 3000, 1000

# A state holds the sizes of three blocks of order p·n and two of order p²·n, then the densities
# among the first three, and from the other two to the rest. All other pairs stay at p.
_UNITS = np.array([P, P, P, P**2, P**2])
_ROWS, _COLUMNS = np.array([(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2), (3, 5), (4, 5)]).T
_SETS = np.array([(*some, 0, 0, 0) for some in np.ndindex(2, 2, 2)], dtype=bool)
_CEILINGS = np.array([np.inf] * len(_UNITS) + [1.0] * len(_ROWS))


class Shapes(NamedTuple):
    """Each matrix rounded to a clique a and a hub b, and its squared distance from that."""

    a: Floats
    b: Floats
    misfit: Floats


def predict() -> list[tuple[float, float]]:
    """The (a, b) of each optimiser."""
    return [(float(each.a), float(each.b)) for each in free_energy(MODEL).optimizers]


def measure(seed: int) -> list[Shapes]:
    """For each deficit, the matrices that walks reach while staying that near the best value."""
    rng = np.random.default_rng(seed)
    starts = rng.random((WALKERS, len(_CEILINGS))) ** 0.25
    starts[:, : len(_UNITS)] *= rng.random((WALKERS, len(_UNITS))) < 0.5
    peaks = _walk(starts, CLIMB, rng, floor=lambda values: values)
    heights = _value(peaks)
    shapes = []
    for level in heights.max() - np.array(DEFICITS):
        wandered = _walk(peaks[heights >= level], WANDER, rng, lambda _, floor=level: floor)
        shapes.append(_rounded(wandered))
    return shapes


def _walk(
    states: Floats, steps: int, rng: np.random.Generator, floor: Callable[..., Floats]
) -> Floats:
    """Move one coordinate at a time, by steps of every scale, and never below the `floor`."""
    count, values = len(states), _value(states)
    for _ in range(steps):
        moved = states.copy()
        jumps = rng.normal(size=count) * 10 ** rng.uniform(-4, 0.3, count)
        moved[np.arange(count), rng.integers(len(_CEILINGS), size=count)] += jumps
        moved = moved.clip(0, _CEILINGS)
        reached = _value(moved)
        kept = reached >= floor(values)
        states, values = np.where(kept[:, None], moved, states), np.where(kept, reached, values)
    return states


def _blocks(states: Floats) -> tuple[Floats, Floats]:
    """The shares of the six blocks, and their matrix of densities, for each state."""
    shares = states[:, : len(_UNITS)] * _UNITS
    q = np.full((len(states), 6, 6), P)
    q[:, _ROWS, _COLUMNS] = q[:, _COLUMNS, _ROWS] = np.maximum(states[:, len(_UNITS) :], P)
    return np.column_stack([shares, 1 - shares.sum(axis=1)]), q


def _value(states: Floats) -> Floats:
    """h(x(Q)) − Σ I_p(Q_ij)/r."""
    shares, q = _blocks(states)
    step = q * shares[:, None, :]
    x = np.einsum("wij,wji->w", step @ step, step) / P**3
    entropy = edge_cost(q, P)
    cost = np.einsum("wi,wij,wj->w", shares, entropy, shares) / (-2 * P**2 * np.log(P))
    return np.asarray(BETA * np.maximum(x - 1, 0) ** (1 / 3) - cost)


def _rounded(states: Floats) -> Shapes:
    """The hub is whatever is mostly joined to the rest; the clique is the set that fits best."""
    shares, q = _blocks(states)
    hub = q[:, -1] > 0.5
    full = hub[:, None, :, None] | hub[:, None, None, :] | (_SETS[:, :, None] & _SETS[:, None, :])
    squares = (q[:, None] - np.where(full, 1, P)) ** 2
    misfits = np.einsum("wi,wsij,wj->ws", shares, squares, shares) / P**2
    clique = _SETS[misfits.argmin(axis=1)]
    a, b = ((shares * clique).sum(axis=1) / P) ** 2, (shares * hub).sum(axis=1) / P**2
    return Shapes(a, b, misfits.min(axis=1))


def compare(optimizers: list[tuple[float, float]], measured: list[Shapes]) -> Evidence:
    yield NamedFormula("h of K3", MODEL.h)
    # Squared Frobenius distances over n²p², by deficit, then optimiser, then matrix.
    distances = [
        np.array([shapes.misfit + abs(shapes.a - a) + 2 * abs(shapes.b - b) for a, b in optimizers])
        for shapes in measured
    ]
    farthest = tuple(Reading(float(each.min(axis=0).max()), Basis.SAMPLED) for each in distances)
    series = Series("greatest distance² from the optimisers", farthest, theorem(0))
    yield approaches(series)
    spread = Allowance(DEFICITS[-1] ** 0.5, "the root of the deficit, which is a peak's width")
    for (a, b), reached in zip(optimizers, distances[-1], strict=True):
        nearest = Reading(float(reached.min()), Basis.SAMPLED)
        yield check(f"least distance² from a = {a:.4g}, b = {b:.4g}", theorem(0), nearest, spread)
    yield Trend(f"Matrices within a deficit of the best, p = {P:g}", "deficit", DEFICITS, (series,))


CLAIM = Claim(
    "A matrix whose mean-field value is nearly the best is near the clique–hub of some optimiser.",
    "Cook and Dembo, arXiv:2208.06397",
    f"{WALKERS} random walks over matrices of six blocks, which climb and then wander.",
    predict,
    measure,
    compare,
)
