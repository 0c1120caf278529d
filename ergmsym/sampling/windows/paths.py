"""*Paths*: ladders from a block model, whose normaliser is known, to ν.

A path has the states (block model)^(1 − t)·ν^t. It is short, but it weighs one basin only.
Where ν is stiff, the path leads to a window around it, and a *bridge* of a few states leads on.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ergmsym.sampling.chains.law import Term, state
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import BlockModel, Chains, ordered_tuples
from ergmsym.sampling.windows.ladder import SPACING, Ladder
from ergmsym.sampling.windows.quadrature import FIRST_NODES, Quadrature, lobatto
from ergmsym.sampling.windows.scouts import Scout
from ergmsym.sampling.windows.softening import bridge
from ergmsym.sampling.windows.teams import replica_count, teams_of
from ergmsym.support.arrays import allowed

# A path begins with no more states than this, which is often enough to show that it is too light.
_FIRST_STATES = 4
# From this many vertices on, a path of more standard deviations than that is integrated.
_LARGE_N, _LONG = 100, 3
# The share of a path's states that repeat its last, which is ν and is the slowest to mix.
_REPEATS = 0.15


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
            powers = np.vstack([powers * (1 - 1e-12), np.ones((2, 1))])
        needed = len(powers)
    weights = np.vstack([(1 - powers) * first + powers * last, *(each.weights for each in onward)])
    slopes = np.vstack([powers, np.ones((len(onward), 1))]) * run.slopes

    needed += len(onward)
    replicas = replica_count(target, reference.density, needed)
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
    return kind(teams_of(whole.branch(chains), needed), repeats=repeats)
