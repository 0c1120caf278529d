"""The exact law of a chain's state, on a few vertices."""

import itertools
from dataclasses import replace

import numpy as np
from scipy.special import log_softmax, softmax

import ergmsym as es
from ergmsym.graphs.motifs.homomorphisms import density
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.axis import Axis
from ergmsym.sampling.chains.labelling import Labelling
from ergmsym.sampling.chains.law import EXACT, Law, Term, state
from ergmsym.sampling.chains.selection import Selection
from ergmsym.sampling.chains.state import BlockModel, Chains
from ergmsym.sampling.chains.target import Target

MODELS = [
    ("K3", "pos(x-1)^(1/3)"),
    ("K3", "-x"),
    ("K3", "log(x)"),
    ("K1,3", "sqrt(x)"),
    ("C4", "min(x, 8)/4"),
    ("P4", "sqrt(x)"),
    (["P3", "K3"], "x1^(1/4) * x2^(1/4)"),
]
LABEL_LOGPROBS = log_softmax([[2.0, 1, 0, -1], [0, 0, 0, 0]], axis=0)
DENSITIES = np.array([[0.25, 0.6], [0.6, 0.8]])


class Enumeration:
    """Every graph on n vertices with every labelling, weighed without the sampler's counters."""

    def __init__(self, motifs, h, n, *, blocks=1, power=1.0, least=None, window=None):
        """`least` is a bound on x, and `window` a place near which a spring holds the count."""
        given = least and f"x >= {least}"
        measure = Measure.read(es.Model(motifs, h), n=n, p=0.3, given=given)
        self.pairs = u, v = np.triu_indices(n, 1)
        self.radices = [2] * len(u) + [blocks] * n
        states = np.array(list(itertools.product(*map(range, self.radices))))
        edges, labels = states[:, : len(u)], states[:, len(u) :]
        graphs = np.zeros((len(states), n, n))
        graphs[:, u, v] = graphs[:, v, u] = edges
        label_logprobs = LABEL_LOGPROBS if blocks > 1 else np.zeros((1, n))
        self.densities = densities = DENSITIES[:blocks, :blocks]

        x = [density(m, graphs) / 0.3 ** len(m.edges) for m in measure.motifs]
        own = measure.speed * measure.h(np.column_stack(x)) + measure.logit * edges.sum(axis=1)
        own += label_logprobs[labels, graphs.sum(axis=1).astype(int)].sum(axis=1)
        chances = densities[labels[:, u], labels[:, v]]
        reference = np.log(np.where(edges, chances, 1 - chances)).sum(axis=1)
        own[x[0] < (least or 0)] = -np.inf

        target = Target.of(measure)
        self.states = Chains.of(target, bits.pack(graphs > 0), labels)
        labelling = Labelling(label_logprobs, np.arange(blocks)[None])
        self.law = Law.around(target, self.states, labelling)
        self.weights = power * EXACT + (1 - power) * state(Term.REFERENCE)
        if power < 1:
            self.law = replace(self.law, reference=BlockModel(np.array([2, 2]), densities))
        if window is not None:
            self.law = replace(self.law, axis=(axis := Axis.of(target, 1)))
            self.weights += state(Term.SPRING) + window * state(Term.PLACE)
            maps = x[0] * 0.3 ** len(measure.motifs[0].edges) * n ** measure.motifs[0].vertices
            own -= (np.interp(np.rint(maps), axis.counts, axis.places) - window) ** 2 / 2
        self.exact = softmax(power * own + (1 - power) * reference)

    def sweep_settings(self, chains, densities, pace=4):
        """Any slopes are valid, so these are nothing like the true ones."""
        slopes = np.linspace(0.1, -0.01, len(self.law.target.counters))
        selection = Selection(densities, self.states.sizes(self.law.blocks).mean(axis=0), pace)
        return *(np.tile(each, (len(chains), 1)) for each in (self.weights, slopes)), selection

    def numbers(self, chains):
        """The place of each chain's state among all the states."""
        assert (chains.counts == self.law.target.count(chains.rows)).all()
        edges = bits.unpack(chains.rows)[:, *self.pairs]
        return np.ravel_multi_index([*edges.T, *chains.labels.T], self.radices)
