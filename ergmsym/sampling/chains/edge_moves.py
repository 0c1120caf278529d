"""A sweep over the edges, a matching at a time.

The pairs of a matching flip at once, each by a Metropolis rule for a linear stand-in of the
exponent. After a round of matchings, one Metropolis–Hastings test replaces the stand-in by the
true change, which corrects for the curvature of h and for the interaction of the pairs.
"""

import numpy as np
from numpy.typing import NDArray

from ergmsym.sampling.chains import rows as bits
from ergmsym.sampling.chains.marks import Round, between_blocks, marking_rates, rounds
from ergmsym.sampling.chains.state import Chains, Law, Tuning, metropolis
from ergmsym.sampling.exponent import Floats


def sweep_edges(law: Law, tuning: Tuning, chains: Chains, random: np.random.Generator) -> Floats:
    """Visit every marked pair once; return each chain's share of rounds that passed their test."""
    absent, present = marking_rates(tuning)
    fields = law.fields(chains.power) + np.log(present / absent)
    slopes = chains.power[:, None] * tuning.slopes
    fields += 2 * slopes[:, :1, None]
    energy = law.energy(chains)
    passed = []
    for pairs in rounds(chains, tuning, random):
        if not pairs.steps:
            passed.append(np.ones(len(chains), bool))
            continue
        words, masks = bits.locate(chains.rows, pairs.ends, pairs.vertices)
        flipped, changes = _propose(law, slopes, chains, pairs, fields, (words, masks), random)
        old_counts = chains.counts.copy()
        for k, counter in enumerate(law.target.counters):
            if counter.additive:
                chains.counts[:, k] += changes[:, k]
            else:
                chains.counts[:, k] = counter.count(chains.rows)
        proposed = law.energy(chains)
        stand_in = np.vecdot(changes, slopes)
        accepted = metropolis(energy, proposed, chains.power, -stand_in, random)
        if not accepted.all():
            undone = np.flatnonzero(flipped & ~accepted.take(pairs.chain))
            np.bitwise_xor.at(chains.rows.reshape(-1), words[:, undone], masks[:, undone])
            chains.counts[~accepted] = old_counts[~accepted]
        energy = np.where(accepted, proposed, energy)
        passed.append(accepted)
    shares: Floats = np.mean(passed, axis=0)
    return shares


def _propose(
    law: Law,
    slopes: Floats,
    chains: Chains,
    pairs: Round,
    fields: Floats,
    located: tuple[bits.Indices, bits.Rows],
    random: np.random.Generator,
) -> tuple[NDArray[np.bool_], Floats]:
    """Flip pairs in place; return which, and each chain's sum of their signed gains."""
    rows, counters = chains.rows, law.target.counters
    sign = 1.0 - 2.0 * pairs.present
    # A pair flips if its log ratio, added to an exponential variable, leaves a positive margin.
    margin = random.standard_exponential(len(sign))
    margin += sign * between_blocks(fields, chains.labels, pairs.chain, pairs.ends)
    gains = np.empty((len(counters), len(sign)))
    gains[0] = 2
    local = []
    for counter, slope, row in zip(counters[1:], slopes.T[1:], gains[1:], strict=True):
        weight = sign * slope.take(pairs.chain)
        if counter.local:
            local.append((counter.gains, weight, row))
        else:
            row[:] = counter.gains(rows, pairs.ends, pairs.present)
            margin += weight * row
    flipped = np.empty(len(sign), bool)
    flat, (words, masks) = rows.reshape(-1), located
    for step in pairs.steps:
        ends, present, own = pairs.ends[:, step], pairs.present[step], margin[step]
        for gains_of, factor, row in local:
            row[step] = gains_of(rows, ends, present)
            own += factor[step] * row[step]
        flips = np.greater(own, 0, out=flipped[step])
        touched = words[:, step].ravel()
        flat[touched] = flat.take(touched) ^ (masks[:, step] * flips).ravel()
    sign *= flipped
    changes = [np.bincount(pairs.chain, row * sign, len(chains)) for row in gains]
    return flipped, np.column_stack(changes)
