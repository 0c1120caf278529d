"""ψ at given parameters: by `solve`, and between convex `bounds`."""

from dataclasses import replace

from mpmath import mp

import ergmsym as es

from .cases import GaveUp, Route, Unsure, Wrong, check_optimum, show
from .free_energy import columns, phase_of
from .grammar import draw_concave, draw_model, draw_number
from .hypotheses import failed_hypothesis
from .maps import phase_in


def draw(random):
    case = draw_model(random, random.choice([1, 2]))
    scales = random.choice([(-0.5, 1.3), (-0.5, 1.3), (-2, 3), (-6, 8)])
    values = {
        name: draw_number(random, *((-1, -0.02) if name[0] == "g" else scales))
        for name in case.ranges
    }
    return replace(case, values=values, ranges={})


def rival(case):
    """The oracle's optimiser."""
    best = case.objective.maximise(columns([case.fixed]))
    return best.a[0], best.b[0]


def refusable(case, random):
    return failed_hypothesis(case.objective, case.fixed) is not None


def check_solution(case, answer, lower, upper):
    """The oracle must not beat the enclosure, and each certified optimiser must reach it."""
    objective, point, best = case.objective, case.fixed, rival(case)
    if objective.precise(point, *best) > upper + 1e-40:
        value = show(objective.precise(point, *best))
        raise Wrong(f"the optimum is said to be at most {show(upper)}, but {best} gives {value}")
    if answer.status != "certified":
        if upper - lower > 1e-9 * abs(upper):
            raise GaveUp(f"only enclosed, in [{show(lower)}, {show(upper)}]")
        if objective.precise(point, *best) < lower - 1e-6 * (1 + abs(lower)):
            raise Unsure(f"the oracle does not reach {show(lower)}")
        return
    for optimiser in answer.optimizers:
        a, b = optimiser.a.value, optimiser.b.value
        check_optimum(objective, point, (lower, a, b), best, 1e-13, blur=1e-14)
        if phase_in(optimiser.phase) != phase_of(a, b):
            raise Wrong(f"({show(a)}, {show(b)}) is called {optimiser.phase}")


def judge(case, answer, random):
    if answer.is_free_energy and (failed := failed_hypothesis(case.objective, case.fixed)):
        raise Wrong(f"{failed} is said to hold")
    if answer.status == "unbounded":
        if not refusable(case, random):
            raise Wrong("ψ is said to be infinite, though h grows slowly")
        if sum(rival(case)) < 1e20:
            raise Unsure("the oracle does not see that ψ is infinite")
        return
    with enough_digits(answer):
        check_solution(case, answer, answer.psi.lower, answer.psi.upper)


def enough_digits(answer):
    """A precision at which 1 + b keeps the digits of the smallest size."""
    sizes = [size.upper for best in answer.optimizers for size in (best.a, best.b)]
    bits = max((-mp.mag(size) for size in sizes if size), default=0)
    if bits > 20_000:
        raise Unsure("the optimiser is too small to check")
    return mp.extraprec(4 * max(bits, 0))


def check_bounds(case, bounds, lower, upper):
    """`lower` must be attained where the bounds say, and the oracle must not pass `upper`."""
    objective, point, best = case.objective, case.fixed, rival(case)
    if objective.precise(point, bounds.a, bounds.b) < lower - 1e-40:
        raise Wrong(f"({bounds.a}, {bounds.b}) does not attain {lower}")
    if (value := objective.precise(point, *best)) > upper + 1e-40:
        raise Wrong(f"the optimum is said to be at most {upper}, but {best} gives {show(value)}")
    if upper - lower > 1e-4 * abs(upper) + 1e-9:
        raise GaveUp(f"the bounds are wide: [{lower}, {upper}]")


SOLVE = Route("solve", draw, lambda case: case.solve_at(case.fixed), judge, refusable)
BOUNDS = Route(
    "bounds",
    draw_concave,
    lambda case: es.bounds(case.model()),
    lambda case, bounds, random: check_bounds(case, bounds, bounds.lower, bounds.upper),
    refusable,
)
