"""*Scouts*: short runs under ν, which find where chains come to rest and what blocks they have.

Where ν is stiff, a scout runs in a soft window instead.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.sampling.chains.costs import cheap_chains
from ergmsym.sampling.chains.kernels import force_vertex
from ergmsym.sampling.chains.labelling import Labelling
from ergmsym.sampling.chains.law import EXACT, WALLED, Law
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import Chains, Start, commonest
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.windows.softening import soften, steer
from ergmsym.support.arrays import Floats

# A scout that drifts gets a third stage at any cost, as a path from it would cost far more.
_FIRST_STAGE, _THIRD_STAGE, _LONGEST_STAGE = 6, 24, 256
# A slow drift is hard to see, so the first stage is up to this long where it takes only that.
_CHEAP_STAGE, _CHEAP_SECONDS = 16, 0.05
# The drift, in spreads, that a scout may show. Ladders and draws face a stricter test.
_DRIFT = 1.5
# A block whose size changes in fewer sweeps than this is held, and its sizes are weighed apart.
# That many sweeps of single chains are watched before it is decided.
_LIVELY, _WATCHED = 0.1, 48
# The share of the way to its aim that a window moves in a sweep, at the full rate of tuning.
_STEERING = 0.4
# By uniformity, how many times longer a scout watches. A 3-graph has far more edges to a vertex,
# so it lingers in a start that is no basin, and its blocks are slow to form.
_SLOWNESS = {2: 1, 3: 4}

# A number for the labelling, and the sizes of the blocks that are held; None if none is.
Sizes = tuple[int, ...] | None


@dataclass(eq=False)
class Scout:
    """A run, and the shapes that it last saw, less the blocks' sizes: (chains, sweeps, values)."""

    run: Run
    shapes: Floats

    @property
    def sizes(self) -> Sizes:
        return self._held_at(self.run.chains.sizes(self.run.law.blocks)[0])

    def adopt_labelling(self, others: Iterable[Scout]) -> None:
        """Take that of another scout which holds such blocks, if it fits these graphs as well."""
        law, chains = self.run.law, self.run.chains
        for other in (each.run.law for each in others):
            if law.held and (other.blocks, other.held) == (law.blocks, law.held):
                theirs, own = (each.labelling.log_chance(chains).mean() for each in (other, law))
                by_degree = all(each.labelling.by_degree is not None for each in (other, law))
                if by_degree and theirs > own - 1:
                    self.run.law = replace(law, labelling=other.labelling)
                    return

    def repeats(self, other: Scout) -> bool:
        """Whether nothing tells their graphs apart."""
        if disjoint(self.sizes, other.sizes):
            return False
        scale = np.maximum(self.shapes.max(axis=(0, 1)), 1)
        one, two = self.shapes / scale, other.shapes / scale
        distance = abs(one.mean(axis=(0, 1)) - two.mean(axis=(0, 1)))
        return bool((distance <= 1.5 * (one.std(axis=(0, 1)) + two.std(axis=(0, 1))) + 1e-12).all())

    def transfers(self) -> list[tuple[Sizes, tuple[int, int]]]:
        """The moves of one vertex, (from, to), that change a held block, and where they lead."""
        law = self.run.law
        sizes = self.run.chains.sizes(law.blocks)[0]
        pool = max(law.open_blocks or range(law.blocks), key=sizes.__getitem__)
        found = []
        for source, destination in permutations({pool, *law.held}, 2):
            after = sizes + np.eye(law.blocks, dtype=int)[[destination, source]].T @ [1, -1]
            if sizes[source] and law.labelling.allows(after):
                found.append((self._held_at(after), (source, destination)))
        return found

    def _held_at(self, sizes: Integers) -> Sizes:
        law = self.run.law
        held = sizes[list(law.held)].tolist()
        # Blocks of like degree come in no set order.
        order = sorted if law.labelling.by_degree is None else list
        return (law.labelling.key, *order(held)) if held else None


def disjoint(first: Sizes, second: Sizes) -> bool:
    """Whether two runs hold different sizes under one labelling, and so divide their graphs."""
    if first is None or second is None:
        return False
    return first != second and (first[0], len(first)) == (second[0], len(second))


def explore(task: tuple[Target, Start, float, np.random.Generator]) -> Scout | None:
    """Burn in from a start, for up to some seconds; None if no graph of positive weight is met."""
    target, start, patience, random = task
    chains = start.chains(target, max(cheap_chains(target, start.density) // 16, 2), random)
    return settle(target, chains, patience, random)


def settle(
    target: Target, chains: Chains, patience: float, random: np.random.Generator
) -> Scout | None:
    """`explore`, from these chains."""
    run = Run.of(Law.around(target, chains, Labelling.fit(chains)), chains, random)
    seen = _burn_in(run, patience)
    return None if seen is None else _scout(run, seen)


def resize(task: tuple[Run, tuple[int, int], float]) -> Scout | None:
    """Burn in after forcing one vertex into another block."""
    run, move, patience = task
    force_vertex(run.law, run.selection.densities, run.chains, move, run.random)
    run.law, run.weights = replace(run.law, axis=None), WALLED[None]
    seen = _burn_in(run, patience)
    return _scout(run, seen) if seen is not None and run.law.labelling.holds(run.chains) else None


def _burn_in(run: Run, patience: float) -> Floats | None:
    """Tune, then watch, in stages of doubling length until nothing drifts; return the shapes."""
    slowness = _SLOWNESS[run.chains.uniformity]
    first = _FIRST_STAGE * slowness
    stage = max(int(min(_CHEAP_SECONDS / run.seconds(), _CHEAP_STAGE)), first)
    while True:
        soften(run)
        _watch(run, stage // 2, 1)
        if not run.law.held:
            run.relabel()
        soften(run)
        seen = _watch(run, stage, 0.5)
        costly = (
            stage >= _THIRD_STAGE * slowness and 6 * stage * run.seconds() > patience * slowness
        )
        last = stage >= _LONGEST_STAGE or costly
        alive = run.law.axis or run.revive(EXACT)
        if alive and (last or _is_stationary(seen[..., : -run.law.blocks])):
            return seen
        if last:
            return None
        stage *= 2


def _watch(run: Run, sweeps: int, tuning: float) -> Floats:
    seen = []
    for _ in range(sweeps):
        run.sweep(tuning)
        steer(run, tuning * _STEERING / _SLOWNESS[run.chains.uniformity])
        seen.append(run.observe()[1])
    return np.stack(seen, axis=1)


def _scout(run: Run, seen: Floats) -> Scout:
    if run.law.open_blocks and not run.law.held:
        more = _WATCHED // len(seen) - seen.shape[1]
        seen = np.hstack([seen, _watch(run, more, 0.25)]) if more > 0 else seen
    shapes, sizes = np.split(seen, [-run.law.blocks], axis=-1)
    return Scout(run, shapes[_hold_slow_blocks(run, sizes)])


def _is_stationary(shapes: Floats) -> bool:
    """Whether the halves of the record agree. Chains may well rest in different places."""
    scaled = shapes / np.maximum(shapes.max(axis=(0, 1)), 1)
    early, late = np.split(scaled[:, shapes.shape[1] % 2 :], 2, axis=1)
    spread = np.sqrt((early.var(axis=1, ddof=1) + late.var(axis=1, ddof=1)).mean(axis=0) / 2)
    return bool((abs((late - early).mean(axis=(0, 1))) <= _DRIFT * spread + 1e-12).all())


def _hold_slow_blocks(run: Run, sizes: Floats) -> list[int]:
    """Hold blocks that seldom change size at their commonest; return the chains that have it."""
    held = (np.diff(sizes, axis=1) != 0).mean(axis=(0, 1)) < _LIVELY
    if run.law.blocks == 1 or run.law.held or not held.any():
        return list(range(len(sizes)))
    held |= held.sum() == len(held) - 1
    final = run.chains.sizes(run.law.blocks)[:, held]
    kept = np.flatnonzero((final == commonest(final)).all(axis=1))
    run.law = replace(run.law, held=tuple(np.flatnonzero(held).tolist()))
    run.chains = run.chains[kept].cycled(len(run.chains))
    return list(kept)
