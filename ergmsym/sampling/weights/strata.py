"""A stratum: the part of the measure that one run can explore, found by burning it in.

It is a whole basin or, where the size of a block is too slow to change, one size within a basin.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import numpy as np

from ergmsym.sampling.chains import rows as bits
from ergmsym.sampling.chains.diagnostics import Estimate, plain_rhat
from ergmsym.sampling.chains.labelling import fit_law, hidden_phase, labels_hold, outgrown
from ergmsym.sampling.chains.rows import Indices
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import Chains, Tuning
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.chains.vertex_moves import force_vertex
from ergmsym.sampling.exponent import Floats
from ergmsym.sampling.starts import Start
from ergmsym.sampling.weights import effort
from ergmsym.support.result import Phase
from ergmsym.variational.blocks import block_roles, phase_of

_FIRST_STAGE = 8
# After the first stage, the second, and any later one: the seconds that one more is worth.
_PATIENCE_SECONDS = (math.inf, 8, 1.5)
# The same, for a stratum that has not settled and may matter.
_PROLONGED_SECONDS = (20,)
# A short record makes R-hat noisy; the draws themselves face a stricter test.
_RHAT = 1.3
# A block whose size changes in fewer sweeps than this is held, and its sizes are compared instead.
_LIVELY = 0.2


@dataclass(eq=False)
class Stratum:
    """`features` and `sizes` were seen at each sweep of the last stage of burn-in.

    The features are the counts, the sum of the squared degrees, and the largest degree. Strata
    of one `family` share their pins, and so are disjoint parts of the measure.
    """

    run: Run
    features: Floats
    sizes: Indices
    settled: bool
    family: int = 0
    log_partition: Estimate | None = None

    @property
    def stage(self) -> int:
        """The sweeps that the chains took to forget where they were."""
        return int(self.features.shape[1])

    @property
    def spacing(self) -> int:
        """The sweeps between draws, at first."""
        return max(self.stage // 16, 1)

    @property
    def counts(self) -> Floats:
        return self.features[..., :-2]

    @property
    def edge_range(self) -> tuple[float, float]:
        return self.run.law.target.edge_range

    @property
    def held(self) -> bool:
        return bool(self.run.law.held.any())

    @property
    def usual_sizes(self) -> Indices:
        return _commonest(self.sizes.reshape(-1, self.run.law.blocks))

    def usual_densities(self) -> Floats:
        chains, blocks = self.run.chains, self.run.law.blocks
        usual = np.flatnonzero((chains.sizes(blocks) == self.usual_sizes).all(axis=1))
        return (chains[usual] if len(usual) else chains).densities(blocks)

    @cached_property
    def phase(self) -> Phase:
        kept = np.flatnonzero(self.usual_sizes)
        if len(kept) == 1:
            return hidden_phase(self.run.chains.rows)
        sizes, densities = self.usual_sizes[kept], self.usual_densities()[np.ix_(kept, kept)]
        roles = block_roles(sizes, densities, self.run.law.target.measure.p)
        return phase_of(roles, np.flatnonzero(sizes == 1))

    def mirrors(self) -> list[Indices]:
        """The orders of the blocks that give the same graphs; pins tell all blocks apart."""
        orders = [np.array(order) for order in permutations(range(self.run.law.blocks))]
        if self.run.law.pinned:
            return orders[:1]
        densities = self.usual_densities()
        tolerance = np.ptp(densities) / 2
        return [o for o in orders if abs(densities[np.ix_(o, o)] - densities).max() <= tolerance]

    def transfers(self) -> list[tuple[int, int]]:
        """The moves of one vertex, as (from, to), that lead to the neighbouring strata."""
        held, sizes = self.run.law.held, self.usual_sizes
        pool = int(np.argmax(sizes + sizes.sum() * ~held))
        moves = [(int(block), pool) for block in np.flatnonzero(held) if block != pool]
        fewest = 0 if self.run.law.pinned else 1
        return [(a, b) for a, b in moves + [move[::-1] for move in moves] if sizes[a] > fewest]


def scouts(target: Target, density: float) -> int:
    return max(effort.crowd(target, density) // 4, 2)


def explore(task: tuple[Target, Start, np.random.Generator]) -> Stratum | None:
    """Burn in from a start; None if the chains find no graph of positive weight."""
    target, start, random = task
    chains = start.chains(target, scouts(target, start.density), random)
    return _burn_in(Run.of(fit_law(target, chains), chains, random))


def prolong(task: tuple[Run, int]) -> Stratum | None:
    """Go on with a burn-in that was cut short after a stage of that length."""
    run, stage = task
    if outgrown(run.law, run.chains):
        run = Run.of(fit_law(run.law.target, run.chains), run.chains, run.random)
    return _burn_in(run, stage=stage, seconds=_PROLONGED_SECONDS)


def neighbour(task: tuple[Run, tuple[int, int]]) -> Stratum | None:
    """Burn in after forcing one vertex into another block."""
    run, move = task
    run.chains = run.chains[np.flatnonzero(run.chains.sizes(run.law.blocks)[:, move[0]])]
    if not len(run.chains):
        return None
    force_vertex(run.law, run.tuning, run.chains, move, run.random)
    stratum = _burn_in(run, refit=False)
    return stratum if labels_hold(run.law, run.chains) else None


def observe_sizes(run: Run) -> Floats:
    return run.chains.sizes(run.law.blocks)


def _burn_in(
    run: Run,
    *,
    refit: bool = True,
    stage: int = _FIRST_STAGE,
    seconds: Sequence[float] = _PATIENCE_SECONDS,
) -> Stratum | None:
    """Tune, then watch, in stages of doubling length until nothing drifts."""
    patience = iter(seconds)
    if run.cheap_sweeps:
        run.adapt(run.cheap_sweeps)
    while True:
        last = 4 * stage * run.seconds() > next(patience, seconds[-1])
        run.adapt(stage // 2)
        if refit and not (run.law.pinned and run.law.held.any()):
            run.law = fit_law(run.law.target, run.chains)
            run.tuning = Tuning.of(run.law, run.chains, run.tuning.pace)
        run.adapt(stage // 2)
        if run.revive():
            seen = run.record(_observe, stage)
            features, sizes = np.split(seen, [-run.law.blocks], axis=-1)
            if not (refit and _hold_slow_blocks(run, sizes)):
                settled = _settled(features[..., :-1])
                if settled or last:
                    return Stratum(run, features, sizes.astype(np.intp), settled)
            if last:
                continue
        elif last:
            return None
        stage *= 2


def _observe(run: Run) -> Floats:
    degrees = bits.degrees(run.chains.rows)
    spread = [(degrees**2).sum(axis=1), degrees.max(axis=1)]
    return np.column_stack([run.chains.counts, *spread, observe_sizes(run)])


def _settled(features: Floats) -> bool:
    scaled = features / np.maximum(features.max(axis=(0, 1)), 1)
    return not any(plain_rhat(each) > _RHAT for each in np.moveaxis(scaled, -1, 0))


def _hold_slow_blocks(run: Run, sizes: Floats) -> bool:
    """Hold blocks that seldom change size at their commonest; True if that voids the record."""
    slow = (np.diff(sizes, axis=1) != 0).mean(axis=(0, 1)) < _LIVELY
    if run.law.blocks == 1 or not (slow & ~run.law.held).any():
        return False
    held = slow | run.law.held
    held |= held.sum() == len(held) - 1
    run.law = replace(run.law, held=held)
    final = sizes[:, -1, held]
    usual = _commonest(final)
    run.chains = _copies_of(run.chains, np.flatnonzero((final == usual).all(axis=1)))
    return bool((sizes[..., held] != usual).any())


def _copies_of(chains: Chains, kept: Indices) -> Chains:
    return chains[kept].cycled(len(chains))


def _commonest(rows: Indices) -> Indices:
    values, frequencies = np.unique(rows, axis=0, return_counts=True)
    return values[frequencies.argmax()]  # type: ignore[no-any-return]
