"""Whether a constant density is optimal among all matrices."""

from ergmsym.support.words import Word


class Symmetry(Word):
    SYMMETRIC = "symmetric"
    BROKEN = "broken"
    UNDECIDED = "undecided"
