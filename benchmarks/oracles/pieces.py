"""The pieces of a closed form, read at given parameters as the manual says to read them."""

import operator
from functools import reduce
from itertools import product

import numpy as np
import sympy
from mpmath import mp

from .arithmetic import DOUBLES, PRECISE
from .cases import Unsure
from .free_energy import phase_of

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def value_of(expression, values, numbers):
    """A sympy expression's value. `values` maps names to numbers, and keeps each part's value."""
    if expression.is_Symbol:
        return values[expression.name]
    if expression not in values:
        values[expression] = _compute(expression, values, numbers)
    return values[expression]


def _compute(expression, values, numbers):
    if expression.is_Rational:
        return numbers.number(str(expression.p)) / numbers.number(str(expression.q))
    if expression.is_Atom or isinstance(expression, sympy.CRootOf):
        real = expression.is_real
        return numbers.number(str(expression.evalf(mp.dps)) if real else np.nan)
    arguments = [value_of(argument, values, numbers) for argument in expression.args]
    name = type(expression).__name__.lower()
    folds = {"add": numbers.add, "mul": operator.mul, "pow": numbers.power}
    if name in ("add", "mul", "pow", "min", "max"):
        return reduce(folds.get(name) or getattr(numbers, name), arguments)
    if name == "abs":
        return abs(*arguments)
    if hasattr(numbers, name):
        return getattr(numbers, name)(*arguments)

    def by_sympy(*reals):
        value = expression.func(*map(sympy.sympify, reals)).evalf(mp.dps)
        return mp.mpf(value) if value.is_real else mp.nan

    return (by_sympy if numbers is PRECISE else np.vectorize(by_sympy, [float]))(*arguments)


def holds(condition, values):
    """Whether a condition holds. A comparison with a size that does not exist counts as true."""
    if isinstance(condition, sympy.And | sympy.Or):
        combine = all if isinstance(condition, sympy.And) else any
        return combine(holds(part, values) for part in condition.args)
    if isinstance(condition, sympy.Not):
        return not holds(condition.args[0], values)
    if not getattr(condition, "is_Relational", False):
        return bool(condition)
    try:
        left, right = (value_of(side, values, PRECISE) for side in condition.args)
    except KeyError:
        return True
    return COMPARISONS[condition.rel_op](PRECISE.add(left, -right), 0)


def imbalance(relation, values):
    """The relative difference of a relation's two sides, in doubles."""
    left, right = (value_of(side, values, DOUBLES) for side in relation.args)
    terms = [term for side in relation.args for term in sympy.Add.make_args(side)]
    return (left - right) / sum(abs(value_of(term, values, DOUBLES)) for term in terms)


def unknowns(piece, parameters):
    """The names of the sizes that a piece leaves to its equations."""
    formulas = [piece.a, piece.b, *piece.equations]
    return sorted({s.name for f in formulas for s in f.free_symbols} - set(parameters))


def solutions(piece, parameters, a, b):
    """For each setting of the parameters, the positive solutions found of a piece's equations.

    Newton's method runs in logarithms, from every scale and from the oracle's optimiser (a, b).
    """
    names = unknowns(piece, parameters)
    equations = [relation for relation in piece.equations if isinstance(relation, sympy.Eq)]
    if not names:
        return [[{}]] * len(a)
    if len(equations) != len(names):
        raise Unsure(f"{len(equations)} equations define the sizes {names}")
    scales = np.linspace(-9, 21, 21) if len(names) == 1 else [-5, -1, 1, 3, 8]
    starts = np.tile(list(product(scales, repeat=len(names))), (len(a), 1, 1))
    hint = np.stack([a if str(piece.a) == name else b for name in names], axis=-1)
    logs = np.concatenate([np.log(np.maximum(hint, 1e-12))[:, None], starts], axis=1)
    step = 1e-8
    nudges = np.vstack([np.zeros(len(names)), step * np.eye(len(names))])[:, None, None]
    for _ in range(24):
        values = {name: row[:, None] for name, row in parameters.items()}
        values |= dict(zip(names, np.moveaxis(np.exp(logs + nudges), -1, 0), strict=True))
        shape = (len(nudges), *logs.shape[:-1])
        errors = np.stack([np.broadcast_to(imbalance(e, values), shape) for e in equations], -1)
        slopes = np.moveaxis(errors[1:] - errors[0], 0, -1) / step
        slopes[~(abs(np.linalg.det(slopes)) > 1e-200)] = np.eye(len(names))
        move = np.linalg.solve(slopes, errors[0][..., None])[..., 0]
        logs = logs - move / np.maximum(1, abs(move).max(axis=-1, keepdims=True) / 2)
    solved = (abs(errors[0]).max(axis=-1) < 1e-9) & (abs(move).max(axis=-1) < 1e-5)
    distinct = [
        {tuple(root.round(4)): root for root in roots[found]}.values()
        for roots, found in zip(logs, solved, strict=True)
    ]
    return [[dict(zip(names, np.exp(r), strict=True)) for r in roots] for roots in distinct]


def precise_solutions(piece, point, a, b):
    """The solution next to (a, b), if there is one, for equations that cancel badly in doubles."""
    names = unknowns(piece, point)
    equations = [relation for relation in piece.equations if isinstance(relation, sympy.Eq)]
    start = [mp.mpf(a if str(piece.a) == name else b) for name in names]
    parameters = {name: PRECISE.number(value) for name, value in point.items()}

    def errors(*sizes):
        values = parameters | dict(zip(names, sizes, strict=True))
        return [
            value_of(e.lhs, values, PRECISE) - value_of(e.rhs, values, PRECISE) for e in equations
        ]

    if not names or piece.phase != phase_of(a, b) or not all(start):
        return []
    try:
        root = mp.findroot(errors, start, solver="mdnewton", tol=1e-40, maxsteps=30)
    except (ValueError, ZeroDivisionError, TypeError):
        return []
    return [dict(zip(names, root, strict=True))] if all(size > 0 for size in root) else []


def claims(pieces, quantity, point, roots):
    """(value, a, b, phase) from each piece that holds at a point, given each one's solutions."""
    values = {name: PRECISE.number(value) for name, value in point.items()}
    occurring, sizes = [], {}
    for piece, found in zip(pieces, roots, strict=True):
        bounds = [relation for relation in piece.equations if not isinstance(relation, sympy.Eq)]
        options = []
        for root in found:
            root = {name: mp.mpf(size) for name, size in root.items()}
            known = values | root if root else values
            if all(holds(bound, known) for bound in bounds):
                options.append(
                    (value_of(getattr(piece, quantity), known, PRECISE) if root else 0, root)
                )
        if options:
            best = (max if quantity == "psi" else min)(options, key=operator.itemgetter(0))[1]
            occurring.append((piece, best))
            sizes |= best
    shared = values | sizes
    for piece, own in occurring:
        # Pieces whose comparisons were solved may give one name to different sizes.
        known = shared if own.items() <= sizes.items() else values | sizes | own
        if holds(piece.when, known):
            formulas = (getattr(piece, quantity), piece.a, piece.b)
            yield *(value_of(formula, known, PRECISE) for formula in formulas), piece.phase
