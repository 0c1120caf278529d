"""The two kinds of ladder. Each starts at a law whose normaliser is known, and ends near ν.

*Windows* hold one count near each of a row of values, under G(n,p). They owe nothing to h, and
give the whole law of that count, barriers included. Their number grows as the root of the cost of
reaching ν, and they need chains to form and dissolve whatever blocks lie on the way.

A *path* has the states (block model)^(1 − t)·ν^t. It is short, but it weighs one basin only.
Where ν is stiff, the path leads to a window around it, and a *bridge* of a few states leads on.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ergmsym.graphs.motifs.homomorphisms import block_density
from ergmsym.sampling.chains.axis import Axis
from ergmsym.sampling.chains.costs import batch_size, chain_seconds, cheap_chains, check_cost
from ergmsym.sampling.chains.labelling import Labelling
from ergmsym.sampling.chains.law import Law, Term, state
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import BlockModel, Chains, ordered_tuples
from ergmsym.sampling.chains.target import EDGE, Target
from ergmsym.sampling.windows.ladder import SPACING, Ladder, Steering
from ergmsym.sampling.windows.quadrature import FIRST_NODES, Quadrature, lobatto
from ergmsym.sampling.windows.scouts import Scout
from ergmsym.sampling.windows.softening import bridge
from ergmsym.support.arrays import allowed

# The distance between windows, and from the empty or complete graph to the nearest, on the axis.
WINDOW_STEP, RIM = 1.25, 0.5
_MOST_REPLICAS = 32
# A path begins with no more states than this, which is often enough to show that it is too light.
_FIRST_STATES = 4
# From this many vertices on, a path of more standard deviations than that is integrated.
_LARGE_N, _LONG = 100, 3
# The share of a path's states that repeat its last, which is ν and is the slowest to mix.
_REPEATS = 0.15
# A sweep that takes longer than this is worth sharing between processes.
_SHARED_SECONDS = 0.01
# The sweeps that a ladder is expected to need, when its cost is checked.
_SWEEPS = 50


def windows(
    target: Target, axis: Axis, low: float, high: float, random: np.random.Generator
) -> Ladder[Run]:
    """Windows between two places. One side starts from uniform graphs, and one from planted ones.

    What is planted is what costs least as p → 0: a clique for a regular motif, and else a hub.
    """
    n, p, k = target.n, target.measure.p, target.uniformity
    aims = np.linspace(low, high, max(math.ceil((high - low) / WINDOW_STEP), 2) + 1)
    origin = axis.place_of_density(p)
    # The log probability is nearly linear in the place where cliques form, and in the count where
    # copies, or missing edges, are few. A tilt of the same kind leaves the spring a single well.
    widest = axis.places[axis.spreads.argmax()]
    rising = (origin <= aims) & (aims <= widest)
    spreads = axis.at(aims.clip(min(2, widest), max(axis.end - 2, widest)), axis.spreads)
    directions = np.zeros((len(aims), len(Term)))
    directions[:, Term.PLACE], directions[:, Term.COUNT] = rising, ~rising / spreads
    # A tilt in the count must push away from G(n,p). The other way, it would outgrow the spring,
    # and dig a second well at the complete or the empty graph.
    signs = np.outer(np.sign(aims - origin), state(Term.COUNT))
    # The first tilts are those for a normal law, with the largest spread on the way from G(n,p).
    passed = np.clip(widest, np.minimum(aims, origin), np.maximum(aims, origin))
    tilts = (aims - origin) * spreads / np.maximum(axis.at(passed, axis.spreads), spreads)
    weights = state(Term.SPRING) + aims[:, None] * state(Term.PLACE) + tilts[:, None] * directions

    densities = axis.at(aims, axis.densities)
    replicas = _replicas(target, float(densities.mean()), len(aims), fewest=4)
    motif = target.counters[axis.position].motif
    planted = [BlockModel.planted(n, p, size, k, hub=not motif.regular) for size in range(n)]
    counts = np.array([_rough_count(target, axis, each) for each in planted])
    surplus = axis.at(aims, axis.counts) - axis.at(origin, axis.counts)
    sizes = np.searchsorted(counts - counts[0], surplus).clip(0, n - 1)
    columns = [
        _two_sides(target, BlockModel.constant(n, q, k), planted[size], replicas, random)
        for q, size in zip(densities, sizes, strict=True)
    ]
    chains = Chains.join(columns)[np.arange(len(aims) * replicas).reshape(-1, replicas).T.ravel()]
    chains.labels[...] = 0
    law = replace(Law.around(target, chains, Labelling.single()), axis=axis, broad=True)
    run = Run.of(law, chains, random, weights)
    return Ladder(_teams(run, len(aims)), Steering(Term.PLACE, aims, directions, signs))


def path(scout: Scout) -> Ladder[Run]:
    """From the block model that fits a scout's graphs. One side starts there, and one at ν."""
    run, blocks = scout.run, scout.run.law.blocks
    target, sizes = run.law.target, run.chains.sizes(blocks)
    usual = sizes[abs(sizes - sizes.mean(axis=0)).sum(axis=1).argmin()]
    ends = run.chains[np.flatnonzero((sizes == usual).all(axis=1))]
    # Even a complete block lacks an edge now and then, so that the graphs beside it are weighed.
    floor = 1 / np.maximum(ordered_tuples(usual, target.uniformity), 2)
    reference = BlockModel(usual, np.clip(ends.densities(blocks), floor, 1 - floor))
    law = replace(run.law, reference=reference)

    first, last, onward = state(Term.REFERENCE), run.weights[0], bridge(run)
    low, high = (law.terms(each) for each in (reference.chains(target, 2, run.random), ends))
    rises = low @ (last - first), high @ (last - first)
    length = math.sqrt(abs(rises[1].mean() - rises[0].mean())) if allowed(rises[0]).all() else 0
    needed = int(np.clip(length / SPACING + 2, 3, 20))
    powers = np.linspace(0, 1, min(needed, _FIRST_STATES))[:, None]
    if integrated := target.n >= _LARGE_N and length > _LONG:
        powers = lobatto(FIRST_NODES)[:, None]
        if law.open_blocks:
            # The last node stops just short of ν, so that its blocks keep their sizes.
            powers = np.vstack([powers * (1 - 1e-12), np.ones((1 if len(onward) else 2, 1))])
        needed = len(powers)
    weights = np.vstack([(1 - powers) * first + powers * last, *(each.weights for each in onward)])
    slopes = np.vstack([powers, np.ones((len(onward), 1))]) * run.slopes

    needed += len(onward)
    replicas = _replicas(target, reference.density, needed)
    half = replicas // 2 * len(powers)
    starts = [reference.chains(target, half, run.random), ends.cycled(half)]
    starts += [each.chains.cycled(replicas) for each in onward]
    # The replicas take the two sides in turn, and then a chain from each state of the bridge.
    sides = np.arange(2 * half).reshape(2, -1, len(powers)).swapaxes(0, 1).reshape(replicas, -1)
    later = 2 * half + np.arange(replicas * len(onward)).reshape(-1, replicas).T
    chains = Chains.join(starts)[np.hstack([sides, later]).ravel()]
    whole = replace(run, law=law, weights=weights, slopes=slopes)
    repeats = 0 if (len(onward) or law.held) and not law.open_blocks else _REPEATS
    kind = Quadrature if integrated else Ladder
    return kind(_teams(whole.branch(chains), needed), repeats=repeats)


def _rough_count(target: Target, axis: Axis, model: BlockModel) -> float:
    """About the count along the axis in a block model. For a 3-graph it is that of one draw."""
    if target.uniformity == 3:
        return float(model.chains(target, 1, np.random.default_rng(0)).counts[0, axis.position])
    motif = target.counters[axis.position].motif
    return float(block_density(motif, *model)) * float(target.n) ** motif.vertices


def _two_sides(
    target: Target, even: BlockModel, odd: BlockModel, number: int, random: np.random.Generator
) -> Chains:
    both = Chains.join([each.chains(target, number // 2, random) for each in (even, odd)])
    return both[np.arange(number).reshape(2, -1).T.ravel()]


def _replicas(target: Target, density: float, states: int, fewest: int = 2) -> int:
    """An even number of replicas: more than the `fewest` where they cost little."""
    replicas = (
        int(np.clip(cheap_chains(target, density) // states, fewest, _MOST_REPLICAS)) // 2 * 2
    )
    check_cost(target, density, replicas * states, _SWEEPS)
    return replicas


def _teams(run: Run, states: int) -> list[Run]:
    """The replicas in groups, which is how they are shared out whatever the number of jobs."""
    target, chains = run.law.target, len(run.holders) * states
    density = float(run.chains.counts[:, EDGE].mean()) / target.tuples
    shared = chains * chain_seconds(target, density) > _SHARED_SECONDS
    number = min(max(chains // batch_size(target) // 2, 1) * 2, len(run.holders)) if shared else 1
    return [run.branch(run.chains[part.ravel()]) for part in np.array_split(run.holders, number)]
