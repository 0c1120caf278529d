"""The names of the phases."""

from ergmsym.support.words import Word


class Phase(Word):
    UNIFORM = "uniform"
    HUB = "hub"
    CLIQUE = "clique"
    MIXED = "mixed"
    BLOCKS = "blocks"
    BROKEN = "broken"

    @classmethod
    def of(cls, *, clique: bool, hub: bool) -> "Phase":
        """The phase of a graph that does or does not hold a clique and a hub."""
        if clique:
            return cls.MIXED if hub else cls.CLIQUE
        return cls.HUB if hub else cls.UNIFORM
