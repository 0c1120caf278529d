"""Whether a constant density is optimal among all matrices."""

from enum import StrEnum


class Symmetry(StrEnum):
    SYMMETRIC = "symmetric"
    BROKEN = "broken"
    UNDECIDED = "undecided"

    def __repr__(self) -> str:
        return repr(self.value)
