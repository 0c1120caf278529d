"""Tells a measure that rests on one graph from chains that are merely stuck."""

import numpy as np

from ergmsym.sampling.chains import rows as bits
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import Chains, ordered_pairs
from ergmsym.sampling.exponent import Floats

# Perfect draws may well all be the same if fewer than this many are expected to differ.
_UNSEEN = 5


def on_one_graph(run: Run, counts: Floats) -> bool:
    """Whether draws that never changed are what the exact law predicts.

    All must be one graph, whose blocks are complete or empty, as mean field would find it. The
    graphs one flip away are then weighed exactly, a pair of blocks at a time.
    """
    law, chain = run.law, run.chains[:1]
    pairs, edges = ordered_pairs(chain.sizes(law.blocks))[0], chain.block_edges(law.blocks)[0]
    if (counts != chain.counts).any() or ((edges > 0) & (edges < pairs)).any():
        return False
    members = [np.flatnonzero(each) for each in chain.members(law.blocks)[0]]
    logs = [
        np.log(pairs[a, b] / 2) + _flip_gain(run, chain, members[a][0], members[b][-1])
        for a, b in np.argwhere(pairs)
    ]
    return bool(np.logaddexp.reduce(logs) <= np.log(_UNSEEN / counts[..., 0].size))


def _flip_gain(run: Run, chain: Chains, u: int, v: int) -> float:
    """The change in log weight when one pair flips."""
    target, rows, ends = run.law.target, chain.rows.copy(), np.array([u, v])
    words, masks = bits.locate(rows, ends, ends)
    rows.reshape(-1)[words] ^= masks
    counts = np.vstack([chain.counts, target.count(rows)])
    before, after = target.exponent(counts) + target.measure.logit * counts[:, 0] / 2
    return float(after - before)
