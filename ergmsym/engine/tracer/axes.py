"""The ranges of the parameters that are mapped, and how they are read from the user."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ergmsym.engine.certified.ranges import constant_sign
from ergmsym.engine.expressions.algebra import Constant, Expr, Symbol
from ergmsym.engine.expressions.floats import to_float
from ergmsym.engine.formulas.reading import NumberLike, read_number
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import InputError, LimitError

_Value = TypeVar("_Value")

# What the user varies: for each name, the two ends of its range.
Ranges = Mapping[str, tuple[NumberLike, NumberLike]]

LARGEST_END = 1e100
NARROWEST = 1e-9


@dataclass(frozen=True)
class Axis:
    """A parameter and its exact range. The tracer works in fractions of it, from 0 to 1."""

    name: str
    low: Expr
    high: Expr
    log: bool = False

    @property
    def symbol(self) -> Symbol:
        return Symbol(self.name, False)

    @cached_property
    def ends(self) -> tuple[float, float]:
        return to_float(self.low), to_float(self.high)

    def at(self, fractions: Floats) -> Floats:
        low, high = self.ends
        if self.log:
            return low ** (1 - fractions) * high**fractions
        return low * (1 - fractions) + high * fractions

    def fraction(self, value: float) -> float:
        low, high, scaled = (np.log if self.log else np.asarray)([*self.ends, value])
        return float((scaled - low) / (high - low))

    def part(self, low: float, high: float) -> "Axis":
        """The range between two values; an end that it shares with this one stays exact."""
        exact = dict(zip(self.ends, (self.low, self.high), strict=True))
        first, last = (exact[x] if x in exact else read_number(x, self.name) for x in (low, high))
        return Axis(self.name, first, last, self.log)

    def nodes(self, count: int) -> Floats:
        """Evenly spaced values, rounded once, so that a node meant to be 2 is 2."""
        if self.log:
            return np.geomspace(*self.ends, count)
        low, high = (
            Fraction(end.value if isinstance(end, Constant) else to_float(end))
            for end in (self.low, self.high)
        )
        return np.array([float(low + (high - low) * k / (count - 1)) for k in range(count)])


def named(axes: Sequence[Axis], values: Iterable[_Value]) -> dict[str, _Value]:
    """A point of the parameters, by name."""
    return {axis.name: value for axis, value in zip(axes, values, strict=True)}


def spans_between(axes: Sequence[Axis], low: Sequence[float], high: Sequence[float]) -> list[Axis]:
    """The sides of the box that has these two corners."""
    return [axis.part(*ends) for axis, *ends in zip(axes, low, high, strict=True)]


def points_at(axes: Sequence[Axis], fractions: Floats) -> Floats:
    """The parameters at these fractions of their ranges; both run along the last dimension."""
    return np.stack([axis.at(fractions[..., k]) for k, axis in enumerate(axes)], axis=-1)


def mesh_points(nodes: Sequence[Floats]) -> Floats:
    return np.stack(np.meshgrid(*nodes, indexing="ij"), axis=-1)


def true_indices(mask: NDArray[np.bool_]) -> tuple[NDArray[np.intp], ...]:
    """As `np.nonzero`, which is several times slower in more than one dimension."""
    return np.unravel_index(np.flatnonzero(mask), mask.shape)


def read_axes(
    vary: object, known_name: Callable[[object], str], *, logarithmic: Iterable[str] = ()
) -> tuple[Axis, ...]:
    """The axes of {name: (low, high)}; `known_name` gives a name's standard form, or refuses."""
    if not isinstance(vary, Mapping) or not vary:
        raise InputError("nothing to vary; give --vary beta=0:4, or vary={'beta': (0, 4)}")
    if len(vary) > 2:
        raise InputError(f"{len(vary)} parameters are varied; vary one or two, and set the rest")
    names = [known_name(name) for name in vary]
    if len(set(names)) < len(names):
        raise InputError(f"{names[0]} is varied twice; vary it once")
    return tuple(
        _read_axis(name, ends, name in logarithmic)
        for name, ends in zip(names, vary.values(), strict=True)
    )


def _read_axis(name: str, ends: object, log: bool) -> Axis:
    pair = list(ends) if isinstance(ends, tuple | list | np.ndarray) else []
    if len(pair) != 2:
        raise InputError(f"the range of {name} must be a pair (low, high), not {ends!r}")
    axis = Axis(name, read_number(pair[0], name), read_number(pair[1], name), log)
    order = constant_sign(axis.high - axis.low)
    if not order:
        raise InputError(f"the range of {name} is empty; give two different ends")
    if order < 0:
        raise InputError(f"the range of {name} is reversed; write it as {pair[1]}:{pair[0]}")
    size = max(map(abs, axis.ends))
    if not 1 / LARGEST_END <= size <= LARGEST_END:
        raise LimitError(f"the range of {name} is past sizes of 1e-100 to 1e100; rescale {name}")
    if axis.ends[1] - axis.ends[0] < NARROWEST * size:
        raise LimitError(
            f"the range of {name} is under 1e-9 of its ends; widen it, and ask for more --digits"
        )
    return axis
