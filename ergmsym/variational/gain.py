"""h with its first two derivatives in log x, accurate for x near 1 and beyond doubles."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ergmsym.engine.expressions.algebra import Call, Expr, Sum, Symbol, call, linear
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.expressions.transform import derivative, postorder, rebuild
from ergmsym.model.measure import Measure
from ergmsym.support.errors import LimitError
from ergmsym.variational.blocks import Array

_LARGE_LOG = 150


class Jet(NamedTuple):
    """A value, gradient and Hessian for each row of a batch."""

    value: Array
    slope: Array
    curvature: Array


# What the optimiser gains from the motifs: a function of the rows' numbers and their log x.
Gain: TypeAlias = Callable[[Any, Array], Jet]


def h_gain(measure: Measure) -> Gain:
    return lambda rows, log_x: _evaluated(measure, log_x)[0]


class Rounding(NamedTuple):
    """h with each min and max smoothed over `width`, for the method of multipliers.

    min(u, v) becomes the least of θu + (1 − θ)v + width·(θ − weight)²/2 over 0 ≤ θ ≤ 1. Once
    each row's `weights` equal their θ, its maximum is that of h itself, whatever the width.
    The width is relative to `scales`, which stay fixed in an ascent: were they to grow with u,
    the rounded min would be unbounded.
    """

    measure: Measure
    weights: Array
    scales: Array
    width: float

    @classmethod
    def sharp(cls, measure: Measure, log_x: Array) -> Rounding:
        """With the weights of the sides that these rows are on."""
        kinks = sum(map(_is_kink, postorder([measure.model.expression])))
        ones = np.ones((len(log_x), kinks))
        return cls(measure, ones / 2, ones, 1e-12).recentred(log_x)

    def gain(self, rows: Any, log_x: Array) -> Jet:
        return _evaluated(self.measure, log_x, self._settings(rows))[0]

    def recentred(self, log_x: Array) -> Rounding:
        found = _evaluated(self.measure, log_x, self._settings(slice(None)))[1]
        thetas, levels = np.hsplit(found, 2)
        return self._replace(weights=thetas, scales=np.hypot(1, levels))

    def _settings(self, rows: Any) -> list[Array]:
        return [*self.weights[rows].T, *(self.width * self.scales[rows].T)]


def _evaluated(measure: Measure, log_x: Array, rounding: Sequence[Array] = ()) -> tuple[Jet, Array]:
    """The jet of h. If it is rounded, each kink's θ and then each kink's value come too."""
    model, count = measure.model, log_x.shape[1]
    precision = np.longdouble if abs(log_x).max(initial=0) > _LARGE_LOG else np.float64
    function = _compiled(model.expression, model.variables, bool(rounding), precision)
    logs = log_x.T.astype(precision, copy=False)
    with np.errstate(over="ignore"):
        columns = function([*np.exp(logs), *np.expm1(logs), *logs, *rounding])
        table = np.empty((len(log_x), len(columns)))
        for k, column in enumerate(columns):
            table[:, k] = column
    if (table[:, 0] > 1e290).any():
        raise LimitError(
            "h passes 1e290 on some graphs, which is beyond floating point; "
            "use a larger p, or an h that grows more slowly"
        )
    end = 1 + count + count**2
    curvature = table[:, 1 + count : end].reshape(-1, count, count)
    return Jet(table[:, 0], table[:, 1 : 1 + count], curvature), table[:, end:]


@lru_cache(maxsize=256)
def _compiled(
    h: Expr, variables: Sequence[Symbol], rounded: bool, precision: type
) -> Callable[[Sequence[Any]], list[Array]]:
    h, kinks = _rounded(h) if rounded else (h, [])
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
                if 4 * at_one**2 < offset**2:
                    return linear([(excess.get(t, t), weight) for t, weight in terms], at_one)
        return node

    states = [kink.theta for kink in kinks] + [kink.value for kink in kinks]
    settings = [kink.weight for kink in kinks] + [kink.width for kink in kinks]
    outputs = _rewritten([h, *slopes, *curvatures, *states], near_one)
    inputs = [*variables, *excess.values(), *logs.values(), *settings]
    return float_function(outputs, inputs, dtype=precision)


def _is_kink(node: Expr) -> bool:
    return isinstance(node, Call) and node.name in ("min", "max")


class _Kink(NamedTuple):
    weight: Symbol
    width: Symbol
    theta: Expr
    value: Expr


def _rounded(h: Expr) -> tuple[Expr, list[_Kink]]:
    kinks: list[_Kink] = []

    def smooth(node: Expr) -> Expr:
        if not (isinstance(node, Call) and _is_kink(node)):
            return node
        weight, width = (Symbol(f"{name} {len(kinks)}", True) for name in ("weight", "width"))
        (u, v), signed = node.children, width if node.name == "min" else -width
        theta = call("min", call("max", weight - (u - v) / signed, 0), 1)
        kinks.append(_Kink(weight, width, theta, node))
        return theta * u + (1 - theta) * v + signed * (theta - weight) ** 2 / 2

    return _rewritten([h], smooth)[0], kinks


def _rewritten(outputs: Sequence[Expr], rule: Callable[[Expr], Expr]) -> list[Expr]:
    """Apply a rule to every node, from the leaves up."""
    done: dict[Expr, Expr] = {}
    for node in postorder(outputs):
        children = tuple(done[child] for child in node.children)
        done[node] = rule(node if children == node.children else rebuild(node, children))
    return [done[output] for output in outputs]
