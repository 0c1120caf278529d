"""The route `sample-large`: the route `sample` from 100 vertices on, and far out in the tails.

There the sampler weighs a basin by a path from a block model, and holds the sizes of hubs and
cliques. The references know of no blocks: they are binomial laws, and single flips.

Windows still reach most of what single flips can, so the route `sample-paths` withholds them. Paths
then meet the kinds of case that they have to weigh alone on larger graphs.
"""

from functools import partial
from unittest.mock import patch

from ergmsym.sampling.windows import plans, weighing

from . import samples
from .cases import Route
from .samples import Setting

# The motif, n, p, and the depth of the flat histogram, with what its upper tail holds.
FLIPPED = [
    ("K3", 100, 0.1, 400),  # a denser graph, and then a loose clique
    ("K3", 128, 0.2, 330),  # a denser graph
    ("K3", 128, 0.03, 300),  # a clique
    ("P3", 100, 0.05, 500),  # a denser graph, with uneven degrees
    ("K1,3", 100, 0.08, 200),  # one vertex of high degree
    ("C4", 100, 0.06, 200),  # a loose clique
]
STEPS = 600_000_000
SOURCES = ["sum"] + 3 * ["flips"]
SHALLOWEST = 40


def draw_setting(random, source):
    if source == "sum":
        n, p = round(100 * 6 ** random.random()), round(10 ** random.uniform(-1.5, -0.3), 3)
        return Setting(("K2",), n, p, dense=True, shallowest=SHALLOWEST)
    motif, n, p, depth = random.choice(FLIPPED)
    return Setting((motif,), n, p, depth=depth, steps=STEPS, shallowest=SHALLOWEST)


def ask_paths(case):
    def without_windows(*arguments, **options):
        return (plan for plan in plans.plans(*arguments, **options) if not plan.stretches)

    with patch.object(weighing, "plans", without_windows):
        return samples.ask(case)


def judge(case, answer, random):
    """As in the route `sample`. The case is also tallied by the ladder that weighs most."""
    try:
        samples.judge(case, answer, random)
    finally:
        heaviest = max(answer.reweighting.surveys, key=lambda survey: survey.log_total)
        ladder = "windows" if heaviest.windows else "held path" if heaviest.sizes else "free path"
        case.findings["groups"].append(ladder)


draw = partial(samples.draw, sources=SOURCES, settings=draw_setting)
SAMPLE = Route("sample", draw, samples.ask, judge, summarise=samples.summarise)
PATHS = Route("sample", draw, ask_paths, judge, summarise=samples.summarise)
