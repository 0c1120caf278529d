"""h with its first two derivatives in log x, accurate for x near 1 and beyond doubles."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ergmsym.expressions.algebra import linear
from ergmsym.expressions.floats import float_function
from ergmsym.expressions.nodes import Call, Expr, Sum, Symbol
from ergmsym.expressions.transform import derivative, postorder, rebuild
from ergmsym.model.measure import Measure
from ergmsym.support.errors import LimitError
from ergmsym.variational.entropy import Array

_ROUNDING = Symbol("rounding ", True)
_LARGE_LOG = 150


class Jet(NamedTuple):
    """A value, gradient and Hessian for each row of a batch."""

    value: Array
    slope: Array
    curvature: Array


# What the optimiser gains from the motifs: a function of the rows' numbers and their log x.
Gain: TypeAlias = Callable[[Any, Array], Jet]


def h_gain(measure: Measure, rounding: float = 0.0) -> Gain:
    """h as a gain; with `rounding`, every min and max is smoothed over about that width."""
    model = measure.model
    count = len(model.variables)
    precision = np.longdouble if -measure.log_normalisers.min() > _LARGE_LOG else np.float64
    function = _compiled(model.expression, model.variables, rounding > 0, precision)

    def gain(rows: Any, log_x: Array) -> Jet:
        logs = log_x.T.astype(precision, copy=False)
        table = np.empty((len(log_x), 1 + count + count**2))
        with np.errstate(over="ignore"):
            for k, column in enumerate(function([*np.exp(logs), *np.expm1(logs), *logs, rounding])):
                table[:, k] = column
        if (table[:, 0] > 1e290).any():
            raise LimitError(
                "h passes 1e290 on some graphs, which is beyond floating point; "
                "use a larger p, or an h that grows more slowly"
            )
        curvature = table[:, 1 + count :].reshape(-1, count, count)
        return Jet(table[:, 0], table[:, 1 : 1 + count], curvature)

    return gain


@lru_cache(maxsize=256)
def _compiled(
    h: Expr, variables: Sequence[Symbol], rounded: bool, precision: type
) -> Callable[[Sequence[Any]], list[Array]]:
    if rounded:
        (h,) = _rewritten([h], _rounded)
    slopes = [x * derivative(h, x) for x in variables]
    curvatures = [x * derivative(slope, x) for slope in slopes for x in variables]
    # The space keeps these names apart from any parameter's.
    excess: dict[Expr, Symbol] = {x: Symbol(f"{x.name} - 1", False) for x in variables}
    logs: dict[Expr, Symbol] = {x: Symbol(f"log {x.name}", False) for x in variables}

    def near_one(node: Expr) -> Expr:
        match node:
            case Call("log", (x,)) if x in logs:
                return logs[x]
            case Sum(offset, terms):
                at_one = offset + sum(weight for term, weight in terms if term in excess)
                if abs(at_one) < abs(offset) / 2:
                    return linear([(excess.get(t, t), weight) for t, weight in terms], at_one)
        return node

    outputs = _rewritten([h, *slopes, *curvatures], near_one)
    inputs = [*variables, *excess.values(), *logs.values(), _ROUNDING]
    return float_function(outputs, inputs, dtype=precision)


def _rounded(node: Expr) -> Expr:
    match node:
        case Call("min" | "max" as name, (first, second)):
            width = _ROUNDING**2 * (1 + first**2 + second**2)
            gap = ((first - second) ** 2 + width) ** Fraction(1, 2)
            return (first + second + (gap if name == "max" else -gap)) / 2
    return node


def _rewritten(outputs: Sequence[Expr], rule: Callable[[Expr], Expr]) -> list[Expr]:
    """Apply a rule to every node, from the leaves up."""
    done: dict[Expr, Expr] = {}
    for node in postorder(outputs):
        children = tuple(done[child] for child in node.children)
        done[node] = rule(node if children == node.children else rebuild(node, children))
    return [done[output] for output in outputs]
