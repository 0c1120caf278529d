"""The sizes, as powers of p, at which a clique, a hub or a cut matters to motifs of degree Δ."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scales:
    """Numbers of vertices among `n`; with the default of 1, they are shares of the vertices."""

    p: float
    degree: int
    n: int = 1

    @property
    def clique(self) -> float:
        """n·p^(Δ/2): a clique with a = 1. It is also the scale of the spectral norm."""
        return float(self.n * self.p ** (self.degree / 2))

    @property
    def hub(self) -> float:
        """n·p^Δ: a hub with b = 1."""
        return self.n * self.p**self.degree

    @property
    def cut(self) -> float:
        """n₀ = n·p^(Δ−1): in the B norm, a smaller set counts as one of this size."""
        return self.n * self.p ** (self.degree - 1)

    def a_of(self, clique: float) -> float:
        """The a of a clique on that many vertices."""
        return float((clique / self.clique) ** 2)

    def b_of(self, hub: float) -> float:
        """The b of a hub of that many vertices."""
        return float(hub / self.hub)
