"""The routes of `fit`: is the estimate the maximum of the likelihood, and is its value right?

The oracle's likelihood is a sum over a density of states: every graph for n ≤ 7, and flat-histogram
draws of single flips for n = 12 to 20. It is maximised by differential evolution.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations, product

import networkx as nx
import numpy as np
from scipy.optimize import differential_evolution, minimize
from scipy.special import expit, logit, logsumexp

import ergmsym as es

from .arithmetic import DOUBLES, evaluate, parse
from .cases import Case, GaveUp, Route, Wrong
from .graphs import density
from .motifs import density_names, edges, max_degree, order
from .samples import FLIPPED, WHOLE
from .states import flipped, listed

FAMILIES = [("K3",), ("K3",), ("P3",), ("C4",), ("K4",), ("P4",), ("K3", "P3"), ("C4", "K3")]
# In each shape X is a motif's x, T a value near the observed one, and B its coefficient.
SHAPES = ["B*X", "B*X", "B*X^(1/3)", "B*pos(X-T)^(1/3)", "B*min(X,T)", "B*log(1+X/T)", "B*X/(T+X)"]
CURVED = [
    "B*X^gamma",
    "B*pos(X-T)^(gamma/3)",
    "B*min(X,T*gamma)",
    "B*tanh(X/T*gamma)",
    "-(X/T-B)^2",
]


@dataclass(frozen=True)
class FitCase(Case):
    graph: nx.Graph | None = None
    flips: tuple = ()

    @cached_property
    def names(self):
        free = [name for name in ("b1", "b2", "gamma") if name in self.h]
        return free + (
            ["alpha"] if "dense" in self.options else [] if "p" in self.options else ["p"]
        )

    @cached_property
    def kinds(self):
        """The statistics of the observed graph and of each kind, and the kinds' log numbers."""
        n = len(self.graph)
        states = flipped(*self.flips) if self.flips else listed(self.motifs, n)
        table, kind = np.unique(
            np.column_stack([states.edges, states.densities]), False, True, axis=0
        )
        logs = np.full(len(table), -np.inf)
        np.logaddexp.at(logs, kind.ravel(), states.log_graphs)
        logs += n * (n - 1) / 2 * np.log(2) - logsumexp(logs)
        return np.vstack([[self.graph.size(), *densities(self.graph, self.motifs)], table]), logs

    def log_weights(self, theta, table):
        """With the logit of p in θ, if p is free."""
        values = dict(zip(self.names, theta, strict=True))
        n, dense = len(self.graph), "dense" in self.options
        p = (
            expit(-values["alpha"])
            if dense
            else np.float64(self.options.get("p", expit(theta[-1])))
        )
        log_odds = -values["alpha"] if dense else values.get("p", np.log(p / (1 - p)))
        speed = n**2 * (1 if dense else p ** max(map(max_degree, self.motifs)) * -np.log(p))
        units = [1 if dense else p ** len(edges(motif)) for motif in self.motifs]
        x = dict(zip(density_names(len(units)), (table[:, 1:] / units).T, strict=True))
        return log_odds * table[:, 0] + speed * evaluate(parse(self.h), x | values, DOUBLES)

    def check_covers(self, theta):
        """Raise Unsure if the flips, which are made at one p, seldom saw the graphs of this θ."""
        if self.flips:
            states = flipped(*self.flips)
            weights = self.log_weights(theta, np.column_stack([states.edges, states.densities]))
            states.check_covers(states.log_graphs + weights)

    def log_likelihood(self, theta):
        table, logs = self.kinds
        weights = self.log_weights(theta, table)
        # Past 1e10, the differences of the weights are largely rounding.
        if not (abs(weights[0]) < 1e10 and (weights < np.inf).all()):
            return -1e9
        terms = logs + (weights[1:] - weights[0])
        return -terms.max() - np.log(np.exp(terms - terms.max()).sum())

    def arguments(self):
        code = nx.to_graph6_bytes(self.graph, header=False).decode().strip()
        return f"FILE {super().arguments()}  # graph6: {code}"


def densities(graph, motifs):
    n, matrix = len(graph), nx.to_numpy_array(graph, sorted(graph))
    return [density(motif, np.ones(n), matrix[None])[0] / n ** order(motif) for motif in motifs]


def draw_graph(random, n, p):
    graph = nx.gnp_random_graph(n, p or random.uniform(0.15, 0.6), random.randrange(10**6))
    kind = random.choice(["plain", "plain", "clique", "hub", "bipartite"])
    if kind == "clique":
        graph.add_edges_from(combinations(range(random.randint(3, n // 2 + 1)), 2))
    elif kind == "hub":
        graph.add_edges_from((0, v) for v in range(1, n))
    elif kind == "bipartite":
        graph.remove_edges_from(
            [e for e in graph.edges if sum(e) % 2 == 0 and random.random() < 0.7]
        )
    return graph


def draw(sampled, random):
    if sampled:
        flips = random.choice([each for each in FLIPPED if each[-1] == WHOLE])
        motifs, n = flips[:2]
    else:
        flips, motifs, n = (), random.choice(FAMILIES), random.randint(5, 7)
    graph = draw_graph(random, n, flips[2] * random.uniform(0.7, 1.2) if flips else None)
    p = round(min(max(nx.density(graph) * random.uniform(0.6, 1.2), 0.05), 0.9), 2)
    options = random.choice([{"dense": True}, {"p": str(p)}, {}])
    terms = []
    for k, (name, t) in enumerate(
        zip(density_names(len(motifs)), densities(graph, motifs), strict=True)
    ):
        x = max(t, 1e-3) / (1 if "dense" in options else p ** len(edges(motifs[k])))
        shape = random.choice(CURVED if len(motifs) == 1 and random.random() < 0.25 else SHAPES)
        level = f"{x * random.uniform(0.3, 1.6):.3g}"
        terms.append(shape.replace("B", f"b{k + 1}").replace("X", name).replace("T", level))
    return FitCase(list(motifs), "+".join(terms), options=options, graph=graph, flips=flips)


def ask(case):
    model = (es.DenseModel if "dense" in case.options else es.Model)(case.motifs, case.h)
    return es.fit(case.graph, model, p=case.options.get("p"))


def _polished(function, start):
    found = minimize(lambda theta: -function(theta), start, method="Nelder-Mead", tol=1e-9)
    return found.x, -found.fun


def _best(case, random, fixed=None):
    """The best θ that is found, with any one coordinate `fixed` as (place, value)."""

    def whole(free):
        return np.sinh(free) if fixed is None else np.insert(np.sinh(free), *fixed)

    if not (count := len(case.names) - (fixed is not None)):
        return whole([]), case.log_likelihood(whole([]))
    options = {"popsize": 10, "maxiter": 40, "tol": 1e-4, "polish": False}
    found = differential_evolution(
        lambda free: -case.log_likelihood(whole(free)),
        [(-4, 4)] * count,
        rng=random.randrange(10**6),
        **options,
    )
    free, value = _polished(lambda free: case.log_likelihood(whole(free)), found.x)
    return whole(free), value


def _theta(case, values):
    return [logit(values[name]) if name == "p" else values[name] for name in case.names]


def _tolerance(case, said):
    # The flat histogram's own error, in the log of a ratio of two numbers of graphs, is up to 0.05.
    return 5 * np.hypot(said.stderr, 0.05) if case.flips else 1e-5


def _check_height(case, peak):
    """A peak at infinity that is said to be higher than it is could hide a true maximum."""
    claimed, said = _theta(case, peak.parameters), peak.log_likelihood
    # It may lie within rounding of a threshold, and is then met on one side only.
    nudged = claimed * (1 + 1e-12 * np.array([*product([-1, 0, 1], repeat=len(claimed))]))
    if (value := max(map(case.log_likelihood, nudged))) < said.mean - _tolerance(case, said):
        case.check_covers(claimed)
        raise Wrong(f"the log-likelihood at {claimed} is {value:.7g}, not {said}")


def judge(case, answer, random):
    theta, best = _best(case, random)
    found = f"{dict(zip(case.names, theta.round(5).tolist(), strict=True))} gives {best:.7g}"
    if answer.unexplored:
        raise GaveUp(f"the likelihood may be higher at {answer.unexplored}")
    if not answer.exists:
        # A p that is nearly 1 has too few digits to give back its logit.
        if answer.peaks and answer.peaks[0].parameters.get("p", 0) < 1 - 1e-6:
            _check_height(case, answer.peaks[0])
        ends = [(j, side * far) for j in range(len(theta)) for side in (-1, 1) for far in (25, 1e3)]
        ends += [(j, 1e-4) for j, name in enumerate(case.names) if name == "gamma"]
        margin = 0.1 if case.flips else 1e-4
        # No θ can do better than one that draws only graphs with the observed statistics.
        (table, logs), gamma = case.kinds, dict(zip(case.names, theta, strict=True)).get("gamma", 1)
        ceiling = -logs[abs(table[1:] - table[0]).sum(axis=1).argmin()]
        inside = abs(theta).max() < 20 and best < ceiling - margin and abs(gamma) > 1e-3
        # An ascent that ends where h does, as at the 0 of 0·∞, has found no maximum.
        nudges = 1e-6 * np.vstack([np.eye(len(theta)), -np.eye(len(theta))])
        inside = inside and all(case.log_likelihood(theta + each) > -1e9 for each in nudges)
        if inside and all(_best(case, random, e)[1] < best - margin for e in ends):
            case.check_covers(theta)
            objection = GaveUp if answer.exists is None else Wrong
            raise objection(f"{answer.reason}; but {found}, and far values give less")
        return
    if not answer.converged:
        raise GaveUp("not converged")
    claimed = _theta(case, {name: each.estimate for name, each in answer.parameters.items()})
    case.check_covers(claimed)
    value, said = case.log_likelihood(claimed), answer.log_likelihood
    tolerance = _tolerance(case, said)
    if abs(value - said.mean) > tolerance:
        raise Wrong(f"the log-likelihood at {claimed} is {value:.7g}, not {said}")
    if max(best, _polished(case.log_likelihood, claimed)[1]) > value + tolerance:
        case.check_covers(theta)
        raise Wrong(f"{claimed} gives {value:.7g}, but {found}")


ROUTES = {
    "fit": Route("fit", partial(draw, False), ask, judge),
    "fit-sampled": Route("fit", partial(draw, True), ask, judge),
}
