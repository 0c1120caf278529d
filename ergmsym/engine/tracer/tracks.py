"""Branches as curves along one parameter, for the picture."""

import numpy as np

from ergmsym.engine.tracer.axes import Floats, points_at
from ergmsym.engine.tracer.crossings import Crossings
from ergmsym.engine.tracer.problem import Branches, Problem, exists
from ergmsym.engine.tracer.results import Track
from ergmsym.engine.tracer.work import Work

BISECTIONS = 8
# A branch that is followed to a node is the one found there if their gap is under this.
MATCH = 1e-4


def winning_tracks(
    problem: Problem, fractions: Floats, winners: Branches, crossings: Crossings
) -> list[Track]:
    """The winner from each transition to the next."""
    at = np.concatenate([fractions, crossings["at"].ravel()])
    order = np.argsort(at, kind="stable")
    at, branches = at[order], np.concatenate([winners, crossings["sides"].ravel()])[order]
    cuts = np.searchsorted(at, crossings["at"][:, 1, 0])
    parts = zip(np.split(at, cuts), np.split(branches, cuts), strict=True)
    return [_track(problem, *part, wins=True) for part in parts if exists(part[1]).any()]


def local_tracks(work: Work, fractions: Floats, rivals: Branches) -> list[Track]:
    """Every local optimum, from where it appears to where it vanishes."""
    chains = _chains(work, fractions, rivals)
    if not chains:
        return []
    tips = np.array([[chain[0], chain[-1]] for chain in chains]).reshape(-1, 2)
    beyond = np.clip(tips[:, 0] + np.tile([-1, 1], len(chains)), 0, len(fractions) - 1)
    at, last = _reach(work, rivals[*tips.T], fractions[tips[:, 0]], fractions[beyond])
    tracks = []
    for number, chain in enumerate(chains):
        nodes, ranks = np.transpose(chain)
        ends, where = slice(2 * number, 2 * number + 2), [0, len(chain)]
        along = np.insert(fractions[nodes], where, at[ends])
        branches = np.insert(rivals[nodes, ranks], where, last[ends])
        tracks.append(_track(work.problem, along, branches, wins=False))
    return tracks


def _chains(work: Work, fractions: Floats, rivals: Branches) -> list[list[tuple[int, int]]]:
    """Runs of (node, rank) in which each branch is the continuation of the one before."""
    nodes, ranks = np.nonzero(exists(rivals))
    ahead = np.minimum(nodes + 1, len(fractions) - 1)
    reached = _follow(work, rivals[nodes, ranks], fractions[ahead])
    matches = work.problem.gap(reached[:, None], rivals[ahead]) < MATCH
    matches &= rivals["piece"][ahead] == rivals["piece"][nodes, ranks, None]
    chains: list[list[tuple[int, int]]] = []
    expected: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for node, rank, match in zip(nodes.tolist(), ranks.tolist(), matches, strict=True):
        if (chain := expected.pop((node, rank), None)) is None:
            chains.append(chain := [])
        chain.append((node, rank))
        if match.any():
            expected.setdefault((node + 1, int(match.argmax())), chain)
    return chains


def _reach(work: Work, branches: Branches, at: Floats, beyond: Floats) -> tuple[Floats, Branches]:
    """How far each branch lasts on the way to `beyond`: a step counts if it can be retraced."""
    for _ in range(BISECTIONS):
        middle = (at + beyond) / 2
        reached = _follow(work, branches, middle)
        lasts = reached["piece"] == branches["piece"]
        back = _follow(work, reached[lasts], at[lasts])
        lasts[lasts] = work.problem.gap(back, branches[lasts]) < MATCH
        at, beyond = np.where(lasts, middle, at), np.where(lasts, beyond, middle)
        branches = np.where(lasts, reached, branches)
    return at, branches


def _follow(work: Work, starts: Branches, fractions: Floats) -> Branches:
    points = points_at(work.problem.axes, fractions[:, None])
    return work.map("Following branches", type(work.problem).follow, starts, points)


def _track(problem: Problem, fractions: Floats, branches: Branches, *, wins: bool) -> Track:
    phase = problem.pieces[branches["piece"][exists(branches)][0]].phase
    return Track(phase, problem.axes[0].at(fractions), problem.quantities(branches), wins)
