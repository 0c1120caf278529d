"""Where a label, such as the phase, changes along a parameter: by bisection."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from ergmsym.claims.checks import Allowance, estimated
from ergmsym.claims.evidence import Reading


class Switch(NamedTuple):
    """The label is `below` at `low`, and `above` at `high`."""

    low: float
    high: float
    below: str
    above: str

    @property
    def place(self) -> Reading:
        return estimated((self.low + self.high) / 2)

    @property
    def bracket(self) -> Allowance:
        """Half is the bracket's own; half is for a label misread where two phases nearly tie."""
        return Allowance(self.high - self.low, "the width of the bisection's last bracket")


def find_switches(
    label: Callable[[float], str], nodes: Sequence[float], width: float
) -> list[Switch]:
    """Every change between neighbouring `nodes`, each in a bracket of at most `width`."""
    known = cache(label)

    def between(low: float, high: float) -> list[Switch]:
        if known(low) == known(high):
            return []
        if high - low <= width:
            return [Switch(low, high, str(known(low)), str(known(high)))]
        middle = (low + high) / 2
        return between(low, middle) + between(middle, high)

    return [switch for low, high in pairwise(nodes) for switch in between(low, high)]


def succession(changes: Sequence[tuple[str, str]]) -> str:
    """The labels in order, from the (below, above) of each change."""
    return " → ".join([changes[0][0], *(above for _, above in changes)]) if changes else "no change"


def kind_of_change(narrow: float, wide: float) -> str:
    """A jump keeps its size as the bracket around it shrinks; a continuous change does not."""
    return "first-order" if narrow > wide / 2 else "continuous"
