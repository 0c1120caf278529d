"""The sampler's speed: against ergmx, end to end, on rare tails and at large n; and its memory.

Usage: python benchmarks/sampling.py [PART] [CHECKOUT]

PART is speed, defaults, cliques, phases, tails or memory. Given the path of another CHECKOUT, the
part is then run on that one too.
"""

import math
import os
import resource
import subprocess
import sys

import numpy as np
from threadpoolctl import threadpool_limits
from timing import timed

import ergmsym as es

# Motif, n, p, our draws a chain, the peer's CPU seconds, and the ratio aimed at.
CASES = [
    ("K3", 30, 0.3, 400, 2, 10),
    ("K3", 200, 0.1, 400, 4, 10),
    ("K3", 1000, 0.1, 150, 20, 30),
    ("K3", 5000, 0.01, 60, 35, 5),
]
# The tamed edge-triangle model at n = 2000 and p = 0.05: β, its phase, and E x.
PHASES = [(1, "uniform", 3.085), (2.25, "hub", 9.75), (3.5, "clique", 47.6)]
# The same model with β = 1, under the default options: n and p.
SIZES = [(30, 0.3), (100, 0.1), (300, 0.1), (1000, 0.05), (2000, 0.05)]
# Motif, h, n and p.
CLIQUES = [
    ("K4", "2*pos(x-1)^(1/4)", 60, 0.15),
    ("K5", "pos(x-1)^(1/5)", 60, 0.3),
    ("K4", "2*pos(x-1)^(1/3)", 150, 0.1),
]
# The upper tail of K3: the excess, n and p.
TAILS = [(4, 200, 0.2), (0.2, 2000, 0.05), (1, 2000, 0.1), (9, 2000, 0.05), (20, 2000, 0.05)]
# ergm's terms, and the homomorphisms of the motif into each.
TERMS = {"K3": ("edges + triangle", [0, 6])}


def linear_model(motif, p):
    """h = βx, where the motif adds about 0.1 to the log odds of an edge."""
    beta = 0.1 / (2 * int(motif[1]) * p * math.log(1 / p))
    return es.Model(motif, f"{beta:.4f}*x")


def peer(motif, measure, graph, seconds):
    """ergmx on the same law, from one of our draws. It is charged for neither burn-in nor setup."""
    import ergmx

    from ergmsym.sampling.chains.diagnostics import summarise

    formula, maps = TERMS[motif]
    x = np.array(maps) / (measure.n * measure.p) ** int(motif[1])
    coefficients = measure.speed * measure.h([1.0]) * x
    coefficients[0] += measure.logit
    network, interval = graph.to_networkx(), graph.edges // 2

    def simulate(draws):
        options = {"burnin": 0, "interval": interval, "triadic_weight": 0, "seed": 1}
        return timed(
            ergmx.simulate, network, formula, coefficients, draws, output="stats", **options
        )

    trial = 5 + 500_000 // interval
    simulate(1)
    setup, _ = simulate(1)
    spent, statistics = simulate(int(seconds * trial / (simulate(trial + 1)[0] - setup)))
    return spent - setup, summarise((statistics @ x)[None])


def speed():
    print("ESS of the motif's count per CPU second; z compares the two means")
    print(f"{'':20}{'ours':>9}{'ergmx':>9}{'its ESS':>9}{'ratio':>7}{'aim':>5}{'z':>6}")
    es.sample(linear_model("K3", 0.3), n=6, p=0.3, start="uniform")
    for motif, n, p, draws, seconds, aim in CASES:
        model = linear_model(motif, p)
        cost, result = timed(es.sample, model, n=n, p=p, draws=draws, start="uniform")
        spent, other = peer(motif, result.measure, result.graphs[-1], seconds)
        (own,) = result.x
        ours, theirs = own.ess / cost, other.ess / spent
        z = (own.mean - other.mean) / math.hypot(own.stderr, other.stderr)
        print(
            f"{f'{motif}, n={n}, p={p}':20}{ours:9.1f}{theirs:9.2f}{other.ess:9.0f}"
            f"{ours / theirs:7.1f}{aim:5}{z:6.1f}",
            flush=True,
        )


def end_to_end(cases):
    es.sample(es.Model("K3", "x"), n=6, p=0.3, start="uniform")
    for motif, h, n, p in cases:
        cost, result = timed(es.sample, es.Model(motif, h), n=n, p=p)
        whole, (x,) = result.log_partition, result.x
        print(
            f"{motif}, n = {n}, p = {p}: {cost:.1f} CPU s, converged: {result.converged}, "
            f"Λ = {whole.mean:.2f} ± {whole.stderr:.2g}, x = {x.mean:.4f} ± {x.stderr:.2g}",
            flush=True,
        )


def defaults():
    end_to_end([("K3", "pos(x-1)^(1/3)", n, p) for n, p in SIZES])


def cliques():
    end_to_end(CLIQUES)


def tails():
    for excess, n, p in TAILS:
        cost, result = timed(es.sample, "K3", excess=excess, n=n, p=p)
        tail, bound = result.log_probability, es.meanfield("K3", excess=excess, n=n, p=p)
        print(
            f"s = {excess}, n = {n}, p = {p}: {cost:.1f} CPU s, converged: {result.converged}, "
            f"{result.phase}, log P = {tail.mean:.1f} ± {tail.stderr:.2g}, "
            f"against mean field's {bound.value * bound.measure.speed:.1f}",
            flush=True,
        )


def phases():
    model = es.Model("K3", "beta*pos(x-1)^(1/3)")
    for beta, phase, x in PHASES:
        cost, result = timed(es.sample, model.at(beta=beta), n=2000, p=0.05)
        (own,) = result.x
        right = result.converged and result.phase == phase and abs(own.mean / x - 1) < 0.02
        print(
            f"β = {beta}: {result.phase}, x = {own.mean:.3f} ± {own.stderr:.3f} against {x}, "
            f"{cost:.0f} CPU s, {'right' if right else 'WRONG'}",
            flush=True,
        )


def memory():
    model = es.Model("K3", "log(1+x)/4")
    cost, result = timed(es.sample, model, n=20_000, p=0.002, draws=10)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"n = 20,000: {result.edges.mean:,.0f} edges, {cost:.0f} CPU s, peak {peak:.2f} GB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, defaults, cliques, phases, tails, memory)}
    chosen = sys.argv[1] if len(sys.argv) > 1 else "speed"
    if chosen not in parts:
        sys.exit(__doc__)
    with threadpool_limits(1):
        parts[chosen]()
    for checkout in sys.argv[2:]:
        print(checkout, flush=True)
        environment = {**os.environ, "PYTHONPATH": checkout}
        subprocess.run([sys.executable, __file__, chosen], env=environment, check=True)
