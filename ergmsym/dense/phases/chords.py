"""Where the best constant density solves a dense model, by Lubetzky and Zhao's chord, in floats.

For a non-decreasing h, Finner's inequality leaves only matrices whose Δ-norm lies under the
chord as rivals to the constants. If the best constant lies there itself, and the motifs are
Δ-regular, then a rival wins.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr, expit

from ergmsym.dense.objective import alpha_of
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.expressions.nodes import Symbol
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.engine.tracer.axes import Floats
from ergmsym.model.models import DenseModel
from ergmsym.variational.convex.minorant import contact_logits, logistic

# Places along the chord, crowded towards its ends.
_ALONG = (1 + np.tanh(np.sinh(np.linspace(-3, 3, 400)))) / 2
_ROUNDING = 1e-12


class Chord:
    """`h` and `alpha` are the model's, after moving a multiple of the edge density into alpha."""

    def __init__(self, model: DenseModel, parameters: Sequence[Symbol]) -> None:
        self.h, self.alpha = model.expression, alpha_of(model)
        for x, motif in zip(model.variables, model.motifs, strict=True):
            slope = derivative(self.h, x)
            if len(motif.edges) == 1 and slope.symbols.isdisjoint(model.variables):
                self.h, self.alpha = substitute(self.h, {x: 0}), self.alpha - 2 * slope
        self.variables = [x for x in model.variables if x in self.h.symbols]
        motifs = [model.motifs[model.variables.index(x)] for x in self.variables]
        self.degree = max((motif.max_degree for motif in motifs), default=1)
        self.slopes = [derivative(self.h, x) for x in self.variables]
        self._regular = all(m.regular and m.max_degree == self.degree for m in motifs)
        self._edges = [len(motif.edges) for motif in motifs]
        self._alpha = float_function([self.alpha], parameters)
        self._h = float_function([self.h, *self.slopes], [*self.variables, *parameters])

    def contacts(self, points: Floats) -> Floats:
        """The logits of the chord's two ends at each point; nan where there is no chord."""
        alphas = np.broadcast_to(self._alpha([*points.T])[0], len(points))
        distinct, places = np.unique(alphas, return_inverse=True)
        return np.array(contact_logits(-distinct, self.degree))[:, places]

    def rises(self, logits: Floats, points: Floats) -> NDArray[np.bool_]:
        """Whether h is non-decreasing at these constant densities."""
        _, *slopes = self._h([*(logistic(logits, e) for e in self._edges), *points.T])
        return np.asarray(np.all(np.array(np.broadcast_arrays(logits, *slopes))[1:] >= 0, axis=0))

    def breaks(self, logits: Floats, points: Floats) -> NDArray[np.bool_]:
        """Whether some matrix is known to beat each of these constants."""
        if not self._regular:
            return np.zeros(len(points), bool)
        low, high = self.contacts(points)
        return np.asarray((low < logits) & (logits < high) & self.rises(logits, points))

    def rivals(self, values: Floats, points: Floats) -> bool:
        """Whether Finner's bound for a non-decreasing h passes any value, under its chord."""
        ends, columns = expit(self.contacts(points))[..., None], [*points.T[..., None]]
        heights = (entr(ends) + entr(1 - ends) - self._alpha(columns)[0] * ends) / 2
        y, height = (f[0] + _ALONG * (f[1] - f[0]) for f in (ends**self.degree, heights))
        h = self._h([*(y ** (e / self.degree) for e in self._edges), *columns])[0]
        return bool((h + height - values[:, None] > _ROUNDING * (abs(h) + abs(height))).any())


chord_of = lru_cache(maxsize=16)(Chord)
