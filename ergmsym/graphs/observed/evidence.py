"""When a dense block is more than chance, and which vertices belong to it."""

import math

from scipy.special import betaln, rel_entr

# G(n,p) holds a block that passes for a clique, or one for a hub, with at most this probability.
FALSE_ALARM = 1e-4


def evidence(n: int, size: int, edges: float, pairs: float, density: float) -> float:
    """Positive if `edges` among a set's `pairs` are too many for chance at the graph's `density`.

    It is Chernoff's exponent, less the logarithm of the number of sets of that size, and of
    their share of FALSE_ALARM.
    """
    if not 0 < size < n or edges <= density * pairs:
        return -math.inf
    q = edges / pairs
    exponent = pairs * (rel_entr(q, density) + rel_entr(1 - q, 1 - density))
    sets = -math.log(n + 1) - betaln(size + 1, n - size + 1)
    return float(exponent - sets - math.log(size * (size + 1) / FALSE_ALARM))


def smoothed(edges: float, pairs: float) -> float:
    """A density that is never 0 or 1, so that no single pair can rule a vertex in or out."""
    return (edges + 0.5) / (pairs + 1)


def links_needed(slots: int, inside: float, background: float, members: int, n: int) -> float:
    """How many of its `slots` a vertex must fill to be a member of a block.

    Its density must be nearer 1 than the `background`, and membership must be the likelier
    account of it, given that only `members` of `n` vertices are members.
    """
    midpoint = slots * (1 + background) / 2
    if inside <= (1 + background) / 2:
        return midpoint
    present, absent = math.log(inside / background), math.log((1 - background) / (1 - inside))
    odds_against = math.log(max(1, (n - members) / members))
    return max(midpoint, (odds_against + slots * absent) / (present + absent))
