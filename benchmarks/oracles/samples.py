"""The route `sample`: are the sampler's errors as large as it says, and no larger?

A case takes a density of states, and then an h or an event that is placed by it: a threshold at a
chosen depth in a tail, or a weight at which two modes balance. Cases that the density of states
cannot answer are drawn again, before the sampler sees them. The route `census-given` puts the
smallest tails to the census.
"""

import shlex
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

import ergmsym as es

from .arithmetic import DOUBLES, evaluate, parse
from .cases import Case, GaveUp, Route, Unsure, Wrong
from .grammar import draw_motifs
from .graphs import check_equal
from .motifs import density_names, edges, max_degree, order
from .states import binomial, flipped, listed, shares

# Motifs, n, p, and the depth of the flat histogram. WHOLE reaches every graph.
WHOLE = 400
FLIPPED = [
    (("K3",), 12, 0.3, WHOLE),
    (("K3",), 16, 0.5, WHOLE),
    (("K3",), 20, 0.25, WHOLE),
    (("P3",), 16, 0.2, WHOLE),
    (("P4",), 12, 0.2, WHOLE),
    (("C4",), 14, 0.3, WHOLE),
    (("K4",), 14, 0.4, WHOLE),
    (("K5",), 12, 0.5, WHOLE),
    (("K1,3",), 14, 0.25, WHOLE),
    (("diamond",), 12, 0.35, WHOLE),
    (("K3",), 30, 0.1, 130),
    (("K3",), 40, 0.05, 70),
    (("K3",), 40, 0.25, 60),
    (("K3",), 60, 0.05, 70),
    (("P3",), 40, 0.1, 80),
    (("C4",), 24, 0.1, 110),
    (("K4",), 30, 0.25, 60),
    (("K2", "K3"), 16, 0.5, 35),
    (("K3", "P3"), 16, 0.25, 35),
    (("K3", "P3"), 30, 0.12, 30),
    (("C4", "K3"), 14, 0.3, 35),
    (("K4", "K1,3"), 14, 0.4, 30),
    (("K3", "P3", "C4"), 12, 0.3, 16),
    (("K2", "P3", "K3"), 12, 0.4, 25),
]
SOURCES = 3 * ["list"] + 2 * ["sum"] + 5 * ["flips"]
SHAPES = ["power", "threshold", "cap", "stiff", "decreasing", "bimodal"]
TAILS = ["upper tail", "lower tail", "two-sided tail"]
# Draws cannot show what is very rare, so an error counts as at least this: in a logarithm, or as a
# share of the statistic's spread under G(n,p).
RESOLUTION = 1e-4


@dataclass(frozen=True)
class Setting:
    """G(n,p), its motifs and their scaling. `depth` is that of a flat histogram, if one is used.

    That takes so many `steps`. Levels are placed at least as deep in a tail as the `shallowest`.
    """

    motifs: tuple
    n: int
    p: float
    dense: bool = False
    depth: int | None = None
    steps: int = 200_000_000
    shallowest: float = 1

    @property
    def source(self):
        return "flips" if self.depth else "sum" if self.motifs == ("K2",) else "list"

    @cached_property
    def states(self):
        if self.depth:
            return flipped(self.motifs, self.n, self.p, self.depth, steps=self.steps)
        return binomial(self.n) if self.source == "sum" else listed(self.motifs, self.n)

    @property
    def alpha(self):
        return f"{np.log(1 / self.p - 1):.3f}"

    @cached_property
    def log_law(self):
        return self.states.log_law(1 / (1 + np.exp(float(self.alpha))) if self.dense else self.p)

    @property
    def speed(self):
        if self.dense:
            return self.n**2
        return self.n**2 * self.p ** max_degree(self.motifs[0]) * np.log(1 / self.p)

    @cached_property
    def x(self):
        units = [1 if self.dense else self.p ** len(edges(motif)) for motif in self.motifs]
        columns = (self.states.densities / units).T
        return dict(zip(density_names(len(units)), columns, strict=True))

    def exponent(self, h):
        return self.speed * evaluate(parse(h), self.x, DOUBLES)

    def check_far_modes(self, h, log_weights):
        """Raise Unsure if the graphs past the rim would matter, were h at its largest on them all.

        h is tried from x = 0 to the largest draw. Past that it is flat, or grows slowly.
        """
        if not self.states.rim.any():
            return
        grid = np.meshgrid(*(np.linspace(0, x.max(), 30) for x in self.x.values()), sparse=True)
        on_grid = self.speed * evaluate(parse(h), dict(zip(self.x, grid, strict=True)), DOUBLES)
        largest = max(np.max(on_grid), np.max(self.exponent(h)))
        if logsumexp(self.log_law[self.states.rim]) + largest > logsumexp(log_weights) - 7:
            raise Unsure("a mode may lie past the rim of the flat histogram")

    def spread(self, values):
        law = shares(self.log_law)
        return np.sqrt(law @ (values - law @ values) ** 2)


@dataclass(frozen=True)
class SampleCase(Case):
    """The `event` is a list of (variable, ">=" or "<=", bound)."""

    setting: Setting | None = None
    kind: str = ""
    event: list = field(default_factory=list)

    def conditions(self):
        """The event in the words of `sample`: as an excess where it is one."""
        if len(self.event) == len(self.motifs) == 1 and not self.setting.dense:
            _, relation, bound = self.event[0]
            if bound > 1 if relation == ">=" else 0 < bound < 1:
                return {"excess": f"{bound - 1:.12g}"}
        return {"given": [f"{x}{is_}{bound}" for x, is_, bound in self.event]} if self.event else {}

    def arguments(self):
        words = [
            f"--{name}={text}"
            for name, texts in self.conditions().items()
            for text in np.atleast_1d(texts)
        ]
        return f"{super().arguments()} {shlex.join(words)}".strip()

    @cached_property
    def reference(self):
        """Each statistic's value, its standard error, and the least error that counts."""
        setting, states = self.setting, self.setting.states
        weights = free = setting.log_law + setting.exponent(self.h)
        for name, relation, bound in self.event:
            gap = (setting.x[name] - bound) * (1 if relation == ">=" else -1)
            if (abs(gap) < 1e-9 * bound).any():
                raise Unsure("rounding decides whether a graph is in the event")
            weights = np.where(gap >= 0, weights, -np.inf)
        if not np.isfinite(weights.max()):
            raise Unsure("the event holds no graph")
        setting.check_far_modes(self.h, weights)
        for measure in (setting.log_law, free, weights):
            states.check_covers(measure)
        if self.event:
            found = {"log P": (*states.log_ratio(weights, free), RESOLUTION)}
        else:
            value, error = states.log_ratio(weights, setting.log_law)
            per_pair = np.log1p(np.exp(-float(setting.alpha))) if setting.dense else 0
            found = {"Λ": (value + per_pair * states.n * (states.n - 1) / 2, error, RESOLUTION)}
        for name, values in {**setting.x, "edges": states.edges}.items():
            found[name] = (*states.mean(weights, values), RESOLUTION * setting.spread(values))
        return found


def case_of(setting, h, event=(), kind="", seed=0):
    options = {"n": setting.n, "seed": seed}
    options |= {"dense": True} if setting.dense else {"p": str(setting.p)}
    values = {"alpha": setting.alpha} if setting.dense else {}
    motifs = list(setting.motifs)
    return SampleCase(motifs, h, values, {}, options, setting=setting, kind=kind, event=list(event))


def draw_setting(random, source):
    p = round(10 ** random.uniform(-1.3, -0.15), 3)
    if source == "sum":
        return Setting(("K2",), round(8 * 40 ** random.random() ** 1.5), p, dense=True)
    if source == "flips":
        motifs, n, p, depth = random.choice(FLIPPED)
        setting = Setting(motifs, n, p, depth=depth)
    else:
        motifs = tuple(draw_motifs(random, [1, 1, 2, 2, 3]))
        largest = max(map(order, motifs))
        if largest > 6:
            return draw_setting(random, source)
        setting = Setting(motifs, random.randint(max(largest, 5), 8 if largest < 5 else 7), p)
    return replace(setting, dense="K2" in motifs or random.random() < 0.25)


def _depth(random, setting):
    """How rare a level should be under G(n,p), as −log of a probability."""
    deepest = min(-setting.log_law.min(), 0.75 * (setting.depth or 2000) / len(setting.motifs))
    return setting.shallowest * (deepest / setting.shallowest) ** random.random() ** 0.7


def _level(setting, name, depth, upper=True):
    """A value of x with about exp(−depth) of G(n,p) beyond it, and at least some graph."""
    x = setting.x[name] * (1 if upper else -1)
    ranks = np.argsort(-x)
    beyond = np.logaddexp.accumulate(setting.log_law[ranks])
    level = x[ranks[min(beyond.searchsorted(-depth), len(x) - 1)]]
    return abs(float(f"{level - 1e-4 * abs(level):.5g}"))


def _balancing_weight(random, setting, shape, far):
    """The weight of a shape at which the graphs that are `far` have a fair share, by bisection."""
    exponent, share = setting.exponent(shape), random.uniform(0.05, 0.95)
    low, high = np.log([1e-2, 1e5] / np.ptp(exponent))
    for _ in range(20):
        middle = (low + high) / 2
        enough = shares(setting.log_law + np.exp(middle) * exponent) @ far > share
        low, high = (low, middle) if enough else (middle, high)
    return np.exp(high)


def _term(random, setting, name, kind):
    """One motif's part of h."""
    x, depth = setting.x[name], _depth(random, setting)
    motif = setting.motifs[list(setting.x).index(name)]
    usual, high = (_level(setting, name, rarity) for rarity in (0.7, depth))
    low, spread = _level(setting, name, depth, upper=False), setting.spread(x)
    # Past the rim of a histogram nothing is known, so there h must grow more slowly than the
    # cost of x, and with several motifs not at all.
    partial = setting.states.rim.any()
    rising = name if len(setting.x) == 1 or not partial else f"min({name},{1.2 * high:.5g})"
    slow = f"({max_degree(motif)}/{random.choice([2, 2, 3]) * len(edges(motif))})"
    centre, width = random.choice([low, high, high]), f"{spread * random.uniform(0.2, 2):.3g}"
    shapes = {
        "power": [f"pos({rising}-{usual})^{slow}", f"{rising}^{slow}", f"log(1+{rising}/{width})"],
        "threshold": [f"pos({rising}-{high})^{slow}", f"min(pos({name}-{high}),{width})"],
        "cap": [f"min({name},{high})", f"min({name},{high})^{slow}", f"tanh({name}/{high})"],
        "stiff": [f"-({name}-{centre})^2", f"-max({name}-{centre},{centre}-{name})"],
        "decreasing": [f"-{name}", f"-{name}^{slow}", f"-pos({name}-{low})"],
        "bimodal": [f"pos({rising}-{high})^{slow}", f"tanh(({name}-{high})/{width})"]
        + ([] if partial else [name, name, f"{name}^2"]),
    }
    shape = random.choice(shapes[kind])

    def rise(start, end):
        ends = evaluate(parse(shape), {name: np.array([start, end])}, DOUBLES)
        return setting.speed * np.ptp(ends)

    if kind == "bimodal":
        weight = _balancing_weight(random, setting, shape, x > high)
    elif kind == "stiff":
        weight = 1 / rise(centre, centre + spread * 10 ** random.uniform(-1.3, 0))
    elif kind == "decreasing":
        weight = depth * random.uniform(0.5, 3) / rise(low, usual + spread)
    else:
        end = 1.5 * high if kind == "threshold" else high
        weight = depth * random.uniform(0.7, 2.5) / rise(usual, end)
    if not 0 < weight < np.inf:
        raise Unsure("the shape is constant here")
    return f"{'-' if shape[0] == '-' else '+'}{weight:.5g}*{shape.removeprefix('-')}"


def _event(random, setting, name, kind):
    upper = kind == "upper tail" or (kind == "two-sided tail" and random.random() < 0.7)
    depth = _depth(random, setting)
    inward, outward = ("<=", ">=") if upper else (">=", "<=")
    event = [(name, outward, _level(setting, name, depth, upper))]
    if kind == "two-sided tail":
        further = depth + 10 ** random.uniform(-0.5, 1)
        event.append((name, inward, _level(setting, name, further, upper)))
    return event


def _draw_case(random, setting, kind):
    first, *others = random.sample(list(setting.x), len(setting.x))
    terms, event = [], []
    if kind in TAILS:
        event += _event(random, setting, first, kind)
        for name in others:
            if random.random() < 0.6:
                event += _event(random, setting, name, random.choice(TAILS))
        others = [name for name in setting.x if random.random() < 0.25]
    else:
        terms.append(_term(random, setting, first, kind))
    terms += [_term(random, setting, name, random.choice(SHAPES)) for name in others]
    h = "".join(terms).removeprefix("+") or "0"
    return case_of(setting, h, event, kind, random.randrange(10**6))


def draw(random, kinds=SHAPES + TAILS, sources=SOURCES, settings=draw_setting):
    kind = random.choice(kinds)
    while True:
        setting = settings(random, random.choice(sources))
        for _ in range(4):
            try:
                with np.errstate(all="ignore"):
                    case = _draw_case(random, setting, kind)
                    if np.isfinite(list(case.reference.values())).all():
                        return case
            except Unsure:
                continue


def ask(case, verb=es.sample):
    options = dict(case.options)
    model = (es.DenseModel if options.pop("dense", False) else es.Model)(case.motifs, case.h)
    return verb(model.at(case.values), **options, **case.conditions())


def judge(case, answer, random):
    logarithm = answer.log_probability if case.event else answer.log_partition
    scores, blurs, lines = {}, [], []
    claims = [logarithm, *answer.x, answer.edges]
    for claim, (name, (value, error, least)) in zip(claims, case.reference.items(), strict=True):
        z = (claim.mean - value) / max(np.hypot(claim.stderr, error), least)
        scores[name] = np.inf if np.isnan(z) else z
        blurs.append(error / max(claim.stderr, least))
        lines.append(
            f"{name} = {claim.mean:.6g} ± {claim.stderr:.2g} against {value:.6g} ± {error:.2g}"
            f" (z = {z:.1f})"
        )
    report = "; ".join(lines)
    case.findings.update(
        groups=[case.kind, case.setting.source],
        converged=answer.converged,
        scores=scores,
        blur=max(blurs),
        report=report,
    )
    if not answer.converged:
        raise GaveUp(f"not converged: {report}")
    if _worst(case.findings) > 5:
        raise Wrong(report)


def _worst(findings):
    return max(map(abs, findings["scores"].values()))


def summarise(outcomes):
    """The calibration, by statistic and by kind of case, over the runs that gave an answer."""
    answered = [outcome for outcome in outcomes if outcome.findings]
    by_statistic, by_group = defaultdict(list), defaultdict(list)
    for outcome in answered:
        findings = outcome.findings
        for name, z in findings["scores"].items():
            for row in (name.rstrip("123"), "all"):
                by_statistic[row].append((abs(z), findings["converged"]))
        for group in (*findings["groups"], "all"):
            by_group[group].append(outcome)
        if 3 < _worst(findings) <= 5:
            yield f"|z| > 3: --seed {outcome.seed}\n  {outcome.command}\n  {findings['report']}"

    yield f"\n{'statistic':16}  values  median |z|  |z| > 3  |z| > 5 and converged"
    for name, rows in sorted(by_statistic.items()):
        z, converged = np.array(rows).T
        share, gross = np.mean(z > 3), (z > 5) @ converged
        yield f"{name:16}{len(z):8}{np.median(z):12.2f}{share:9.1%}{gross:23.0f}"
    yield f"\n{'cases':16}    runs   converged  any |z| > 3  median CPU s  reference's error/run's"
    for name, own in sorted(by_group.items()):
        rows = [
            (each.findings["converged"], _worst(each.findings) > 3, each.findings["blur"])
            for each in own
        ]
        converged, far, blur = np.array(rows).T
        seconds = np.median([each.seconds for each in own])
        yield (
            f"{name:16}{len(own):8}{converged.mean():12.1%}{far.mean():13.1%}{seconds:14.1f}"
            f"{np.median(blur):25.2f}"
        )


def draw_census(random):
    case = draw(random, TAILS, ["list"])
    del case.options["seed"]
    return case


def judge_census(case, answer, random):
    claims = [answer.log_probability, *answer.x, answer.edges]
    # Rounding in a large exponent is a relative error in a weight.
    tolerance = 1e-9 + 1e-14 * np.max(abs(case.setting.exponent(case.h)))
    for claim, (name, (value, _, _)) in zip(claims, case.reference.items(), strict=True):
        check_equal(name, claim, value, tolerance)


CENSUS = Route("census", draw_census, lambda case: ask(case, es.census), judge_census)
SAMPLE = Route("sample", draw, ask, judge, summarise=summarise)
