"""The (a, b) quadrant, in units that keep any scale within the range of floats."""

from collections.abc import Sequence

import mpmath
import numpy as np
from flint import arb
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from ergmsym.engine.certified.balls import BASE_BITS, ball_function, working_precision
from ergmsym.engine.expressions.algebra import Expr
from ergmsym.render.style import PHASE_COLOURS
from ergmsym.sparse.planted_problem import Optimizer
from ergmsym.sparse.planting import CliqueHub

_NODES = 121


class Quadrant:
    """A window on the quadrant that shows the given places."""

    def __init__(self, ax: Axes, places: Sequence[Optimizer], margin: float) -> None:
        self._ax = ax
        cost = max((place.a.upper / 2 + place.b.upper for place in places), default=0) or 1
        self.power = int(mpmath.floor(mpmath.log10(cost))) if not 1e-3 < cost < 1e4 else 0
        reach = margin * self.scaled(cost)
        # Denser near the axes, where slopes can be infinite.
        steps = np.linspace(0, 1, _NODES) ** 2
        self.a, self.b = 2 * reach * steps, reach * steps
        ax.set(xlim=(0, 2 * reach), ylim=(0, reach))
        ax.set(xlabel=f"clique ${self.label('a')}$", ylabel=f"hub ${self.label('b')}$")

    def scaled(self, size: mpmath.mpf) -> float:
        return float(size / mpmath.mpf(10) ** self.power)

    def label(self, name: str) -> str:
        return rf"{name}\,/\,10^{{{self.power}}}" if self.power else name

    def values(self, expression: Expr, *, in_units: bool) -> NDArray[np.float64]:
        """The expression on the grid, with b down the rows."""
        function = ball_function([expression], CliqueHub.variables)
        with working_precision(BASE_BITS + 4 * min(max(-self.power, 0), 1000)):
            unit = arb(10) ** self.power
            divisor = unit if in_units else arb(1)
            cliques, hubs = ([unit * float(size) for size in sizes] for sizes in (self.a, self.b))
            return np.array([[float(function([a, b])[0] / divisor) for a in cliques] for b in hubs])

    def mark(self, place: Optimizer, role: str, *, filled: bool = True) -> None:
        colour, label = PHASE_COLOURS[place.phase], f"{role} ({place.phase})"
        a, b = self.scaled(place.a.lower), self.scaled(place.b.lower)
        width, height = self.scaled(place.a.upper) - a, self.scaled(place.b.upper) - b
        if max(width / 2, height) > self.b[-1] / 100:
            box = Rectangle((a, b), width, height, fill=False, color=colour, lw=5, label=label)
            self._ax.add_patch(box).set(clip_on=False, zorder=5)
            return
        face, edge = (colour, "black") if filled else ("white", colour)
        self._ax.plot(a, b, "o", ms=9, mfc=face, mec=edge, clip_on=False, zorder=5, label=label)
