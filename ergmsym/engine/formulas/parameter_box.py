"""A box of values of a model's parameters. It may be unbounded, and its ends may be open."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice, product

from ergmsym.engine.expressions.algebra import ONE, ZERO, Expr, Symbol

_MOST_PROBES = 27


@dataclass(frozen=True)
class Side:
    """The range of one parameter. An end is an exact constant, or None if it is infinite."""

    low: Expr | None
    high: Expr | None
    low_open: bool = False
    high_open: bool = False

    def probes(self) -> list[Expr]:
        """A few values of the range, those inside it first."""
        low, high = self.low, self.high
        ends = [(low, self.low_open), (high, self.high_open)]
        closed = [end for end, is_open in ends if end is not None and not is_open]
        if low is not None and high is not None:
            return [low + (high - low) * Fraction(k, 100) for k in (50, 1, 99)] + closed
        steps = [2 * ONE, ONE / 100, 50 * ONE]
        if low is not None:
            return [low + step for step in steps] + closed
        if high is not None:
            return [high - step for step in steps] + closed
        return [*steps, *(-step for step in steps), ZERO]


POSITIVE = Side(ZERO, None, low_open=True)


@dataclass(frozen=True)
class Chart:
    """A box in coordinates that are at least 0, and exact at its ends, where signs are decided.

    `values` gives each parameter in the coordinates. Those in `bounded` are at most 1, and each
    expression in `positive` is above 0.
    """

    values: Mapping[Symbol, Expr] = field(default_factory=dict)
    bounded: frozenset[Symbol] = frozenset()
    positive: tuple[Expr, ...] = ()

    @property
    def coordinates(self) -> list[Symbol]:
        used = {symbol for value in self.values.values() for symbol in value.symbols}
        return sorted(used, key=lambda symbol: symbol.name)


@dataclass(frozen=True)
class ParameterBox:
    """A side for each parameter that has no value yet. With no sides, it is a single point."""

    sides: Mapping[Symbol, Side] = field(default_factory=dict)

    def chart(self) -> Chart:
        values: dict[Symbol, Expr] = {}
        bounded, positive = set(), list[Expr]()
        for parameter, side in self.sides.items():
            low, high, u = side.low, side.high, Symbol(parameter.name, True)
            if low is not None and high is not None:
                values[parameter] = low + (high - low) * u
                bounded.add(u)
                positive += [u] * side.low_open + [1 - u] * side.high_open
            elif low is not None:
                values[parameter] = low + u
                positive += [u] * side.low_open
            elif high is not None:
                values[parameter] = high - u
                positive += [u] * side.high_open
            else:
                values[parameter] = u - Symbol(f"-{parameter.name}", True)
        return Chart(values, frozenset(bounded), tuple(positive))

    def probes(self) -> Iterator[dict[str, Expr]]:
        """Points of the box at which to look for a counterexample."""
        names = [parameter.name for parameter in self.sides]
        points = product(*(side.probes() for side in self.sides.values()))
        return (dict(zip(names, point, strict=True)) for point in islice(points, _MOST_PROBES))
