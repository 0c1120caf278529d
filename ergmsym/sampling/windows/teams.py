"""How many replicas a ladder has, and how they are shared between processes."""

import numpy as np

from ergmsym.sampling.chains.costs import batch_size, chain_seconds, cheap_chains, check_cost
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.target import EDGE, Target

_MOST_REPLICAS = 32
# A sweep that takes longer than this is worth sharing between processes.
_SHARED_SECONDS = 0.01
# The sweeps that a ladder is expected to need, when its cost is checked.
_SWEEPS = 50


def replica_count(target: Target, density: float, states: int, fewest: int = 2) -> int:
    """An even number of replicas: more than the `fewest` where they cost little."""
    replicas = (
        int(np.clip(cheap_chains(target, density) // states, fewest, _MOST_REPLICAS)) // 2 * 2
    )
    check_cost(target, density, replicas * states, _SWEEPS)
    return replicas


def teams_of(run: Run, states: int) -> list[Run]:
    """The replicas in groups, which is how they are shared out whatever the number of jobs."""
    target, chains = run.law.target, len(run.holders) * states
    density = float(run.chains.counts[:, EDGE].mean()) / target.tuples
    shared = chains * chain_seconds(target, density) > _SHARED_SECONDS
    number = min(max(chains // batch_size(target) // 2, 1) * 2, len(run.holders)) if shared else 1
    return [run.branch(run.chains[part.ravel()]) for part in np.array_split(run.holders, number)]
