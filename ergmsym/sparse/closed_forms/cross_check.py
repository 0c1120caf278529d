"""Pieces set against the certified search, which shares none of their algebra.

This is a test at finitely many points, not a proof: it stops a faulty derivation from becoming
an answer. The points span the domain's scales, and lie in each piece and beside each boundary.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, islice, product
from typing import Any, NamedTuple

import sympy

from ergmsym.engine.certified.balls import to_ball, working_precision
from ergmsym.engine.certified.number import Number
from ergmsym.sparse.closed_forms.pieces import BasePiece, Claim, Point, Reader, Sizes
from ergmsym.sparse.planted_problem import Optimizer
from ergmsym.support.errors import LimitError, UnresolvedError

# The digits that the search is asked for, and the bits with which the pieces are evaluated.
DIGITS, _BITS = 8, 192
# Every parameter takes each of these values at once.
_SCALES = (1, 2, 0.3, 10, 0.02, 300)
# Points at which the pieces alone are evaluated, and how many of them the search visits anyway.
_SCOUTS, _VISITS = 24, 7
# Steps towards a boundary without a formula. Each costs far more if it must solve equations.
_BISECTIONS, _BISECTIONS_WITH_EQUATIONS = 14, 5
_BESIDE_BOUNDARY, _WITHIN_DOMAIN = 1e-4, (1.1, 3, 100)

Values = tuple[Fraction, ...]
# The indices of the pieces that hold at a point; of several that tie, the first.
Label = tuple[int, ...]


class Optimum(NamedTuple):
    value: Number
    optimizers: Sequence[Optimizer]


class DisagreementError(UnresolvedError):
    """The pieces that were derived are not what the search finds."""


def confirm(
    pieces: Sequence[BasePiece],
    domain: Any,
    parameters: Sequence[str],
    search: Callable[[dict[str, Fraction]], Optimum],
    *,
    sense: int,
    digits: int,
) -> None:
    """Raise `UnresolvedError` unless the pieces agree with `search` wherever that has an answer.

    They give a maximum if `sense` is 1, and a minimum if it is −1.
    """
    with working_precision(_BITS):
        reader = Reader(pieces, parameters, sense, digits)
        sampler = _Sampler(reader, pieces, domain, parameters)
        samples = sampler.samples()
    optima = {}
    for values in samples:
        try:
            optima[values] = search(dict(zip(parameters, values, strict=True)))
        except DisagreementError:
            raise
        except (UnresolvedError, LimitError):
            continue
    if 2 * len(optima) <= len(samples):
        raise UnresolvedError("the certified search reaches too little of the domain to confirm it")
    with working_precision(_BITS):
        hints = [
            [[size.ball for size in (best.a, best.b)] for best in optimum.optimizers]
            for optimum in optima.values()
        ]
        claimed = reader.claims([*map(sampler.point, optima)], hints)
        for (values, optimum), claims, sizes in zip(optima.items(), claimed, hints, strict=True):
            if not _agree(claims, optimum.value, sizes, sense):
                raise disagreement(dict(zip(parameters, values, strict=True)), str(optimum.value))


def disagreement(values: dict[str, Fraction], found: str) -> DisagreementError:
    place = ", ".join(f"{name} = {float(value):g}" for name, value in values.items())
    return DisagreementError(
        f"the derived pieces disagree with the certified search, which finds {found} at {place}"
    )


def _agree(claims: Sequence[Claim], best: Number, optimizers: Sequence[Sizes], sense: int) -> bool:
    """Some piece gives an optimiser, each that holds does, and none that occurs does better."""

    def is_optimal(claim: Claim) -> bool:
        return bool(claim.value.overlaps(best.ball)) and any(
            all(own.overlaps(size) for own, size in zip(claim.sizes, sizes, strict=True))
            for sizes in optimizers
        )

    return (
        any(claim.holds is not False and is_optimal(claim) for claim in claims)
        and all(is_optimal(claim) for claim in claims if claim.holds)
        and not any(sense * (claim.value - best.ball) > 0 for claim in claims if claim.occurs)
    )


class _Sampler:
    """Chooses the points to test, by evaluating the pieces alone at many more."""

    def __init__(
        self, reader: Reader, pieces: Sequence[BasePiece], domain: Any, parameters: Sequence[str]
    ) -> None:
        self._reader, self._domain, self._parameters = reader, domain, parameters
        self._pieces = pieces
        self._labels: dict[Values, Label] = {}
        powers = {power for piece in pieces for power in piece.value.atoms(sympy.Pow)}
        exponents = {symbol.name for power in powers for symbol in power.exp.free_symbols}
        # Over a few units, an exponent already takes the optimiser across every scale.
        self._spreads = [1 / 3 if name in exponents else 1 for name in parameters]

    def point(self, values: Values) -> Point:
        return dict(zip(self._parameters, map(to_ball, values), strict=True))

    def samples(self) -> list[Values]:
        scouts = list(islice(_distinct(filter(self._is_inside, self._scattered())), _SCOUTS))
        if not scouts:
            raise UnresolvedError("no values were found for which the hypotheses are proved")
        bounds = list(self._bounds(piece.when for piece in self._pieces))
        bases = scouts[: 1 if len(self._parameters) == 1 else _VISITS]
        straddles = [
            [pair for base in bases if (pair := self._straddle(base, *bound))] for bound in bounds
        ]
        self._label([*scouts, *(end for pairs in straddles for pair in pairs for end in pair)])
        pairs = [
            pair
            for candidates in straddles
            for pair in islice((pair for pair in candidates if len(self._sides(pair)) > 1), 1)
        ]
        pairs += self._bisected(set(map(self._sides, pairs)))
        chosen = [*scouts[:_VISITS], *(end for pair in pairs for end in pair)]
        edges = (self._moved(scouts[0], *edge) for edge in self._edges(_WITHIN_DOMAIN[:1]))
        chosen += [values for values in edges if values and self._is_inside(values)]
        # The first point of each piece is a scout, if one fell in it.
        firsts = {label: values for values, label in reversed(self._labels.items())}
        return list(dict.fromkeys([*chosen, *firsts.values()]))

    def _scattered(self) -> Iterator[Values]:
        """Round values first, then random ones, which a narrow domain pulls towards its bounds."""
        for scale in _SCALES:
            yield tuple(_rounded(scale**spread, 2) for spread in self._spreads)
        generator, edges = random.Random(0), list(self._edges(_WITHIN_DOMAIN))
        for _ in range(10 * _SCOUTS):
            values = tuple(_rounded(generator.lognormvariate(0, 2.5 * s), 2) for s in self._spreads)
            for edge in generator.sample(edges, len(edges)):
                if not self._is_inside(values):
                    values = self._moved(values, *edge) or values
            yield values

    def _edges(self, factors: Sequence[float]) -> Iterator[tuple[int, Any, float]]:
        for (axis, limit), factor in product(self._bounds([self._domain]), factors):
            yield from ((axis, limit, factor), (axis, limit, 1 / factor))

    def _bounds(self, conditions: Iterable[Any]) -> Iterator[tuple[int, Any]]:
        """Each parameter, by its axis, with each formula in the others that bounds it."""
        cases = {case for condition in conditions for case in condition.atoms(sympy.Rel)}
        bounds = {case.args for case in cases if case.lhs.is_Symbol}
        for subject, limit in sorted(bounds, key=sympy.default_sort_key):
            names = {symbol.name for symbol in subject.free_symbols | limit.free_symbols}
            if limit != 0 and names <= set(self._parameters):
                yield self._parameters.index(subject.name), limit

    def _moved(self, base: Values, axis: int, limit: Any, factor: float) -> Values | None:
        place = float(self._reader.value(limit, self.point(base)).mid()) * factor
        if not 0 < place < math.inf:
            return None
        digits = 2 - math.floor(math.log10(min(abs(factor - 1), 1)))
        return (*base[:axis], _rounded(place, digits), *base[axis + 1 :])

    def _straddle(self, base: Values, axis: int, limit: Any) -> tuple[Values, Values] | None:
        low, high = (self._moved(base, axis, limit, 1 + s * _BESIDE_BOUNDARY) for s in (-1, 1))
        return (low, high) if low and high and all(map(self._is_inside, (low, high))) else None

    def _bisected(self, straddled: set[frozenset[Label]]) -> list[tuple[Values, Values]]:
        """Close points on the two sides of the boundaries that have no formula.

        Two pieces are taken for neighbours until a third is found between their nearest points.
        """
        logs = {values: [math.log(value) for value in values] for values in self._labels}
        nearest: dict[frozenset[Label], tuple[Values, Values]] = {}
        for pair in sorted(combinations(logs, 2), key=lambda p: math.dist(logs[p[0]], logs[p[1]])):
            if len(sides := self._sides(pair)) > 1 and all(sides) and sides not in straddled:
                nearest.setdefault(sides, pair)
        pairs = list(nearest.values())
        implicit = any(piece.equations for piece in self._pieces)
        for _ in range(_BISECTIONS_WITH_EQUATIONS if implicit else _BISECTIONS):
            middles = {pair: tuple(map(_geometric_mean, *pair)) for pair in pairs}
            self._label(filter(self._is_inside, middles.values()))
            pairs = [
                half
                for pair, middle in middles.items()
                if middle in self._labels
                for half in ((pair[0], middle), (middle, pair[1]))
                if self._sides(half) == self._sides(pair)
            ]
        return pairs

    def _sides(self, pair: tuple[Values, Values]) -> frozenset[Label]:
        return frozenset(self._labels[values] for values in pair)

    def _label(self, points: Iterable[Values]) -> None:
        new = [values for values in _distinct(points) if values not in self._labels]
        for values, claims in zip(new, self._reader.claims([*map(self.point, new)]), strict=True):
            tying = [claim.piece for claim in claims if claim.holds is None]
            self._labels[values] = tuple(c.piece for c in claims if c.holds) or tuple(tying[:1])

    def _is_inside(self, values: Values) -> bool:
        return self._reader.truth(self._domain, self.point(values)) is True


def _rounded(value: float, digits: int) -> Fraction:
    return Fraction(f"{value:.{digits}g}")


def _geometric_mean(first: Fraction, second: Fraction) -> Fraction:
    return first if first == second else _rounded(math.sqrt(first) * math.sqrt(second), 6)


def _distinct(items: Iterable[Any]) -> Iterator[Any]:
    seen = set()
    for item in items:
        if item not in seen:
            seen.add(item)
            yield item
