"""*Leads*: block models near which the weight of a measure may lie.

Most are the optima of mean field. It climbs slopes, and so can miss a step in h; the others are
peaks of the weight of G(n,q) over all q.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ergmsym.model.constraint import Event
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains.axis import Axis
from ergmsym.sampling.chains.state import BlockModel
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.windows.guide import typical_counts, uniform_cost
from ergmsym.support.arrays import Floats
from ergmsym.support.errors import InputError, LimitError, UnresolvedError
from ergmsym.support.result import Phase
from ergmsym.variational.blocks import BlockOptimum
from ergmsym.variational.mean_field import default_blocks, local_optima

# Mean field leaves out entropy, which can make up for this much, and this share of a basin's cost.
_SLACK, _SLACK_SHARE = 20, 0.75
# h is stiff if the second difference of the exponent, over the spread of a count, is above this.
_STIFF = 4
_TINY_N = 8
# A peak is no new lead if it is that near to an optimum: on the axis, or as a share of x.
_SAME_PLACE, _SAME_X = 3, 0.05


@dataclass(frozen=True, eq=False)
class Lead:
    """A `rival` may outweigh the best lead. At a `stiff` one, h has a kink, a wall or a sharp bend.

    `places` are about where its graphs lie on each axis.
    """

    model: BlockModel
    phase: Phase
    places: Floats
    rival: bool
    stiff: bool

    @classmethod
    def of(
        cls, target: Target, axes: list[Axis], model: BlockModel, phase: Phase, *, rival: bool
    ) -> Lead:
        typical, around = typical_counts(target, model), np.zeros((3, len(target.counters)))
        places = np.array([axis.place(typical) for axis in axes])
        for axis, place in zip(axes, places, strict=True):
            around[:, axis.position] = axis.at(place + np.array([-1, 0, 1]), axis.counts)
        with np.errstate(invalid="ignore"):
            bend = abs(target.log_weight(around) @ [1, -2, 1])
        return cls(model, phase, places, rival, not bend < _STIFF)

    @property
    def gentle(self) -> bool:
        return self.phase == Phase.UNIFORM and not self.stiff


@lru_cache(maxsize=2)
def mean_field_optima(measure: Measure) -> list[BlockOptimum]:
    # A third block is costly to seek. An event needs none for one count, or in a tiny graph.
    simple = measure.event and (len(measure.motifs) == 1 or (measure.n or 0) <= _TINY_N)
    least = 2 if simple or measure.uniformity > 2 else 3
    try:
        # Starts are only guesses, so a motif that is too large for more blocks is not refused.
        with suppress(LimitError):
            return local_optima(measure, blocks=default_blocks(measure, least))
        return local_optima(measure, blocks=least)
    except UnresolvedError:
        # Every block model can have weight zero, where some graphs do not.
        return []


def find_leads(target: Target, axes: list[Axis]) -> list[Lead]:
    """Mean field's optima, best first, and then the peaks that it has missed."""
    measure, optima, leads = target.measure, mean_field_optima(target.measure), []
    for each in optima:
        cost = float(measure.h(each.x)) + measure.offset - each.value
        rival = measure.speed * (optima[0].value - each.value - _SLACK_SHARE * cost) < _SLACK
        leads.append(Lead.of(target, axes, BlockModel.at(each), each.phase, rival=rival))
    for q, x, places in _uniform_peaks(target, axes) if axes else ():
        # Mean field's x leaves out the maps that are not injective.
        own = q ** np.array([len(each.edges) for each in measure.motifs]) / measure.normalisers
        if not any(np.isclose(each.x, [x, own], _SAME_X, 0).any() for each in optima) and all(
            abs(lead.places - places).max() > _SAME_PLACE for lead in leads
        ):
            models = _with_same_x(target, q, own)
            leads += [Lead.of(target, axes, *each, rival=True) for each in models]
    return leads


def _uniform_peaks(target: Target, axes: list[Axis]) -> Iterator[tuple[float, Floats, Floats]]:
    """The q at which G(n,q) has a peak of weight that may matter, with its mean x and places."""
    q = axes[0].densities
    counts = np.zeros((len(q), len(target.counters)))
    counts[:, target.counted] = np.column_stack([axis.counts for axis in axes])
    costs = uniform_cost(target, q)
    logs = target.log_weight(counts) - costs
    padded = np.pad(logs, 1, constant_values=-np.inf)
    rivals = logs + _SLACK_SHARE * costs > logs.max() - _SLACK
    for k in np.flatnonzero((logs > padded[:-2]) & (logs > padded[2:]) & rivals):
        yield float(q[k]), target.x(counts[k]), np.array([axis.places[k] for axis in axes])


def _with_same_x(target: Target, q: float, x: Floats) -> Iterator[tuple[BlockModel, Phase]]:
    """G(n,q), and any hub or clique that mean field offers for its x, which may cost less."""
    measure = target.measure
    yield BlockModel.constant(target.n, q, target.uniformity), Phase.UNIFORM
    if len(measure.motifs) == 1 and measure.event is None and 0 < q < 1:
        event = Event.read(measure.motifs, given=f"x {'>=' if q > measure.p else '<='} {x[0]:.6g}")
        # In a small graph, that x can lie beyond the complete graph's.
        with suppress(InputError):
            planted = mean_field_optima(replace(measure, event=event))
            yield from ((BlockModel.at(o), o.phase) for o in planted if o.phase != Phase.UNIFORM)
