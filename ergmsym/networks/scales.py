"""n, p and Δ, and the scales that they set for cliques, hubs and cuts."""

from dataclasses import dataclass

from ergmsym.expressions.floats import to_float
from ergmsym.model.reading import read_number
from ergmsym.support.errors import InputError
from ergmsym.support.limits import whole_number

_SMALLEST_POWER = 1e-200


@dataclass(frozen=True)
class Scales:
    n: int
    p: float
    degree: int

    def __post_init__(self) -> None:
        whole_number("n", self.n)
        if self.p ** min(whole_number("degree", self.degree, least=2), 10**9) < _SMALLEST_POWER:
            raise InputError(f"p^Δ is below {_SMALLEST_POWER}; use a larger p or a smaller degree")

    @property
    def clique(self) -> float:
        """The size of a clique with a = 1, which is also the scale of the spectral norm."""
        return float(self.n * self.p ** (self.degree / 2))

    @property
    def hub(self) -> float:
        """The size of a hub with b = 1."""
        return self.n * self.p**self.degree

    @property
    def cut(self) -> float:
        """n₀: in the B norm, a smaller set counts as one of this size."""
        return self.n * self.p ** (self.degree - 1)


def read_float(value: object, name: str) -> float:
    return to_float(read_number(value, name))


def read_probability(p: object) -> float:
    if not 0 < (value := read_float(p, "p")) < 1:
        raise InputError(f"p must lie strictly between 0 and 1, not {p}")
    return value
