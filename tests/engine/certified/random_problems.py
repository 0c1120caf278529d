"""Seeded problems in any dimension, and a floating-point search that shares no code with ours."""

import math
import random
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
from scipy.optimize import minimize

from ergmsym.engine.certified.maximization import Maximization
from ergmsym.engine.expressions.algebra import Symbol, call

# Each gain is below 60·t^(2/3) where t ≥ 1 is the largest variable, and the cost is above t/2.
RADIUS = 2**24
EXACT = SimpleNamespace(
    log=lambda x: call("log", x),
    min=lambda x, y: call("min", x, y),
    max=lambda x, y: call("max", x, y),
    number=Fraction,
)
FLOATS = SimpleNamespace(log=math.log, min=min, max=max, number=lambda p, q: p / q)


def formulas(seed, x, m):
    """The objective and the constraints numbered `seed`, at `x`, in the arithmetic `m`."""
    rng = random.Random(seed)

    def number(low, high):
        return m.number(rng.randint(round(97 * low), round(97 * high)), 97)

    def mix():
        return sum(number(0.3, 3) * v for v in rng.sample(x, rng.randint(1, min(len(x), 3))))

    def density():
        first, second = (rng.choice(x) ** m.number(rng.randint(2, 4), 4) for _ in range(2))
        return mix() + number(0.2, 2) * first * second

    gains = [
        lambda: m.log(1 + density()),
        lambda: density() ** m.number(1, 3),
        lambda: m.min(m.log(1 + mix()), number(0.5, 2)),
        lambda: m.max(mix() - number(0.5, 4), 0) ** m.number(1, 2),
        lambda: m.min(m.log(1 + mix()), m.log(1 + density())),
        lambda: 2 - 2 / (1 + mix() ** 2),
    ]
    limits = [
        lambda: number(1, 6) - mix(),
        lambda: number(2, 9) - sum(v * v for v in x),
        lambda: number(1, 6) - m.max(mix(), density()),
        lambda: number(0.2, 1) + mix() - density(),
    ]
    gain = sum(number(1, 5) * rng.choice(gains)() for _ in range(rng.randint(1, 3)))
    cost = sum(number(0.55, 1.5) * v for v in x)
    return gain - cost, [rng.choice(limits)() for _ in range(rng.randint(0, 2))]


def problem(seed, size):
    variables = [Symbol(f"x{k}", True) for k in range(size)]
    objective, constraints = formulas(seed, variables, EXACT)
    return Maximization(objective, tuple(variables), tuple(constraints))


def value_and_slacks(seed, point):
    return formulas(seed, [max(float(v), 0.0) for v in point], FLOATS)


def best_of_many_starts(seed, size, starts):
    """The best feasible value that SLSQP reaches. The origin is always feasible."""
    rng, best = np.random.default_rng(seed), value_and_slacks(seed, [0] * size)[0]
    for _ in range(starts):
        end = minimize(
            lambda point: -value_and_slacks(seed, point)[0],
            10 ** rng.uniform(-1, 1.3, size) * (rng.random(size) < 0.7),
            method="SLSQP",
            bounds=[(0, 1e4)] * size,
            constraints={"type": "ineq", "fun": lambda p: [1, *value_and_slacks(seed, p)[1]]},
            options={"ftol": 1e-12, "maxiter": 40},
        )
        value, slacks = value_and_slacks(seed, end.x)
        if min(slacks, default=0) > -1e-10:
            best = max(best, value)
    return best
