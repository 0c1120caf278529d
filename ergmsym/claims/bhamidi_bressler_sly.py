"""Glauber dynamics mixes in n² log n steps with one fixed point, and stalls with two."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

import ergmsym as es
from ergmsym.claims.checks import (
    Allowance,
    averaged,
    check,
    extrapolates,
    observed,
    proved,
    sampled,
    theorem,
)
from ergmsym.claims.evidence import Claim, Evidence, NamedFormula, Reading, Series, Trend
from ergmsym.dense.free_energy import dense_free_energy
from ergmsym.sampling.chains.diagnostics import summarise

MODEL = es.DenseModel(["K3"], "beta*x")
ALPHA, BETAS = 2, (0.5, 1.2, 4.0)
SIZES = (32, 64, 128)
REPEATS = 12
# With N pairs, fast chains meet after about log N/(1 − f′) sweeps. They get this many log N.
PATIENCE = 20


class Regime(NamedTuple):
    """Fast or slow mixing, the attracting densities, and the power of n in a fast mixing time."""

    mixing: str
    attractors: list[Reading]
    power: float = 2


class Coupling(NamedTuple):
    """The `steps` until the chains met, or None; and their two densities after each sweep."""

    steps: int | None
    densities: list[tuple[float, float]]


def predict() -> list[Regime]:
    solutions = (dense_free_energy(MODEL.at(alpha=ALPHA, beta=beta)) for beta in BETAS)
    return [
        Regime(str(s.mixing), [proved(u.density) for u in s.fixed_points if u.slope.upper < 1])
        for s in solutions
    ]


def measure(seed: int) -> list[list[list[Coupling]]]:
    """The couplings, by β and then by size."""
    rng = np.random.default_rng(seed)
    return [[_repeated(n, beta, rng) for n in SIZES] for beta in BETAS]


def _repeated(n: int, beta: float, rng: np.random.Generator) -> list[Coupling]:
    """Up to REPEATS couplings; the last is the first in which the chains fail to meet, if any."""
    runs: list[Coupling] = []
    while len(runs) < REPEATS and all(run.steps for run in runs):
        runs.append(_couple(n, ALPHA, beta, round(PATIENCE * _log_pairs(n)), rng))
    return runs


def _couple(n: int, alpha: float, beta: float, sweeps: int, rng: np.random.Generator) -> Coupling:
    """Glauber dynamics from the empty and the complete graph at once, for `sweeps` steps a pair.

    Both chains use the same random numbers. With β ≥ 0 every other start stays between them, so
    once they meet, the dynamics has forgotten where it began.
    """
    firsts, seconds = np.triu_indices(n, 1)
    pairs = math.comb(n, 2)
    # An edge closes one triangle for each common neighbour, and each adds 6/n³ to x.
    chance = expit(6 * beta * np.arange(n) / n - alpha).tolist()
    empty, full = [0] * n, [(1 << n) - 1 - (1 << v) for v in range(n)]
    apart = pairs
    densities: list[tuple[float, float]] = []
    for sweep in range(sweeps):
        chosen = rng.integers(pairs, size=pairs)
        draws = firsts[chosen].tolist(), seconds[chosen].tolist(), rng.random(pairs).tolist()
        for step, (u, v, coin) in enumerate(zip(*draws, strict=True), 1):
            apart += _update(full, u, v, coin, chance) - _update(empty, u, v, coin, chance)
            if not apart:
                return Coupling(sweep * pairs + step, densities)
        low, high = (sum(map(int.bit_count, rows)) / (2 * pairs) for rows in (empty, full))
        densities.append((low, high))
    return Coupling(None, densities)


def _update(rows: list[int], u: int, v: int, coin: float, chance: list[float]) -> int:
    """Redraw one pair, and return the change in the number of edges."""
    change = (coin < chance[(rows[u] & rows[v]).bit_count()]) - (rows[u] >> v & 1)
    if change:
        rows[u] ^= 1 << v
        rows[v] ^= 1 << u
    return change


def _log_pairs(n: int) -> float:
    return math.log(math.comb(n, 2))


def compare(regimes: list[Regime], measured: list[list[list[Coupling]]]) -> Evidence:
    yield NamedFormula(f"h of K3, with α = {ALPHA}", MODEL.h)
    for beta, regime, by_size in zip(BETAS, regimes, measured, strict=True):
        met = {runs[-1].steps is not None for runs in by_size}
        mixing = "unclear" if len(met) > 1 else "fast" if True in met else "slow"
        yield check(f"mixing, β = {beta:g}", proved(regime.mixing), observed(mixing))
        if mixing == regime.mixing:
            yield from (_fast if mixing == "fast" else _slow)(beta, regime, by_size)
    yield (
        f"An exponential time cannot be waited for: chains count as slow if they are still apart"
        f" after {PATIENCE}·N·log N steps, with N pairs."
    )


def _fast(beta: float, regime: Regime, by_size: list[list[Coupling]]) -> Evidence:
    times = tuple(
        averaged(np.array([run.steps for run in runs]) / (math.comb(n, 2) * _log_pairs(n)))
        for n, runs in zip(SIZES, by_size, strict=True)
    )
    first, last, span = times[0], times[-1], math.log(SIZES[-1] / SIZES[0])
    growth = last.value / first.value * math.comb(SIZES[-1], 2) / math.comb(SIZES[0], 2)
    noise = math.hypot(first.stderr / first.value, last.stderr / last.value)
    power = replace(last, value=math.log(growth) / span, stderr=noise / span)
    next_term = Allowance(1 / _log_pairs(SIZES[0]), "the next term's relative order, 1/log N")
    yield check(f"power of n in steps/log N, β = {beta:g}", theorem(regime.power), power, next_term)
    series = Series("steps to meet, over N·log N", times)
    yield Trend(f"Fast mixing at β = {beta:g}", "n", SIZES, (series,))


def _slow(beta: float, regime: Regime, by_size: list[list[Coupling]]) -> Evidence:
    # The first quarter is the approach to the fixed point.
    traces = [np.transpose(runs[-1].densities) for runs in by_size]
    stationary = [trace[:, trace.shape[1] // 4 :] for trace in traces]
    every = []
    for side, start in ((0, "empty"), (-1, "complete")):
        readings = tuple(sampled(summarise(trace[[side]])) for trace in stationary)
        every.append(Series(f"density from the {start} graph", readings, regime.attractors[side]))
        yield extrapolates(every[-1], [1 / n for n in SIZES], "1/n")
    yield Trend(f"Slow mixing at β = {beta:g}", "n", SIZES, tuple(every))


CLAIM = Claim(
    "Glauber dynamics mixes in n² log n steps if the map f(u) has one fixed point, which attracts."
    " If two attract, it stays at the one where it starts.",
    "Bhamidi, Bresler and Sly, arXiv:0812.2265",
    "Single-edge chains of its own, coupled from the empty and the complete graph.",
    predict,
    measure,
    compare,
)
