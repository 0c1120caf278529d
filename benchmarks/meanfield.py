"""The block optimiser against differential evolution, and a full step against a matrix product.

Both optimisers get the same compiled objective, one model at a time for differential evolution,
which stops when its population agrees to six digits, or after 150 generations.
Times are CPU times on one thread.
"""

import numpy as np
from scipy.optimize import differential_evolution
from threadpoolctl import threadpool_limits
from timing import timed

import ergmsym as es
from ergmsym.model.measure import Measure
from ergmsym.variational import monomials
from ergmsym.variational.blocks import BlockModels
from ergmsym.variational.full_matrix import eldan_gross_step, iterate_at
from ergmsym.variational.gain import h_gain
from ergmsym.variational.mean_field import MeanFieldObjective, local_optima

FAMILIES = [["K3"], ["P3", "K3"], ["C5"], ["K4"], ["K3,3"], ["petersen"]]
OTHER_SHAPES = {
    "capped": es.Model("K3", "3*min(x, 8)"),
    "product": es.Model(["P3", "K3"], "6*x1^0.2*x2^0.2"),
    "decreasing": es.Model("K3", "-20*x"),
}
GENERATIONS = 150


def from_cold(measure):
    """Our search, with the expansion of the motifs counted in."""
    monomials.in_fractions.cache_clear()
    monomials.in_counts.cache_clear()
    return local_optima(measure)[0].value


def evolved(measure):
    problem = MeanFieldObjective(measure)

    def loss(point):
        sizes = np.exp(np.append(point[:2], 0))
        blocks = BlockModels(sizes[None] / sizes.sum(), point[None, 2:])
        return -problem.values(blocks.rounded(measure.n) if measure.n else blocks)[0]

    smallest = measure.model.degree * measure.log_p - 5
    bounds = [(smallest, 0)] * 2 + [(-2, 8 - measure.logit)] * 6
    return -differential_evolution(loss, bounds, tol=1e-6, maxiter=GENERATIONS, rng=1).fun


def random_model(motifs, rng):
    blank = es.Model(motifs, 0)
    powers = [rng.uniform(0.3, 0.7) * blank.degree / len(motif.edges) for motif in blank.motifs]
    terms = [
        f"{rng.uniform(1, 4):.2f}*pos({x}-1)^{power:.3f}"
        for x, power in zip(blank.variables, powers, strict=True)
    ]
    return es.Model(motifs, "+".join(terms))


def reduced(rng):
    print(f"{'reduced':<12}{'n':>7}{'p':>8}{'ours s':>9}{'peer s':>9}{'ratio':>7}{'our lead':>11}")
    models = {" ".join(motifs): random_model(motifs, rng) for motifs in FAMILIES} | OTHER_SHAPES
    for name, model in models.items():
        for n in (None, 5000):
            p = round(10 ** rng.uniform(-2.5, -1), 4)
            measure = Measure.of(model, n=n, p=p)
            (ours, value), (peer, rival) = timed(from_cold, measure), timed(evolved, measure)
            figures = f"{ours:>9.3f}{peer:>9.2f}{peer / ours:>7.0f}{value - rival:>11.1e}"
            print(f"{name:<12}{n or '∞':>7}{p:>8}{figures}", flush=True)


def against_n(rng):
    print(f"\n{'seconds at n =':<16}" + "".join(f"{f'1e{k}':>8}" for k in (2, 3, 6, 9, 15)))
    for motif in ("K3", "petersen"):
        model = random_model([motif], rng)
        measures = [Measure.of(model, n=10**k, p=0.05) for k in (2, 3, 6, 9, 15)]
        print(f"{motif:<16}" + "".join(f"{timed(from_cold, m)[0]:>8.2f}" for m in measures))


def full(rng, n=2000):
    measure = Measure.of(random_model(["K3"], rng), n=n, p=0.05)
    noise = rng.normal(size=(n, n)) / 4
    state = iterate_at(measure, h_gain(measure), noise + noise.T + 0.5)
    ours = min(
        timed(eldan_gross_step, measure, h_gain(measure), state, 0.5, -np.inf)[0] for _ in range(5)
    )
    product = min(timed(np.matmul, noise, state.densities)[0] for _ in range(5))
    print(f"\nfull, K3, n = {n}: a step {ours:.2f} s, a product {product:.2f} s", end=", ")
    print(f"ratio {ours / product:.1f}")


if __name__ == "__main__":
    generator = np.random.default_rng(2027)
    with threadpool_limits(1):
        for part in (reduced, against_n, full):
            part(generator)
