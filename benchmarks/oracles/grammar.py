"""Random models.

h is first drawn with slots: W for a weight, C for a positive constant, K for a threshold above 1,
and G[limit] for an exponent that the growth condition wants below `limit`. Some slots then take
parameters, and the others numbers. Most of the models meet the theorem's hypotheses.
"""

import re
from fractions import Fraction

from .cases import Case
from .motifs import BY_DEGREE, density_names, edges, max_degree

PLAIN = ["X^G", "pos(X-1)^G", "log(X)"]
POWERS = ["X^G", "pos(X-1)^G", "pos(X-1)^G", "pos(X-K)^G", "(X+C)^G", "max(X,K)^G"]
LOGARITHMS = ["log(X)", "log(X)", "log(X)", "log(1+C*X)", "log(1+C*pos(X-1)^G)", "log(max(X,K))"]
SATURATING = [
    "X/(X+C)",
    "(1-1/X)",
    "tanh(X-1)",
    "tanh(X/K)",
    "1/(1+exp(K-X))",
    "(1-2^(-X))",
    "exp(-C/X)",
    "(1-exp(-C*X))",
]
CAPPED = ["min(X,K)", "min(pos(X-K),C)", "min(log(X),C)", "min(X,K)^G", "(X+K-sqrt((X-K)^2))"]
CONCAVE = [*PLAIN, "log(1+C*X)", "min(X,K)", "tanh(X-1)", "X/(X+C)", "(1-1/X)", "(1-2^(-X))"]
FINITE = [*POWERS, "log(1+C*X)", "min(X,K)", "tanh(X-1)", "X/(X+C)", "1/(1+exp(K-X))"]
NOT_MONOTONE = ["-W*sqrt((log(X)-C)^2)", "-W*(log(X)-C)^2", "-W*pos(X-K)", "+W*X*exp(-X/K)"]
SLOT = re.compile(r"[WCK]|G\[(.*?)\]")
NUMBERS = {
    "W": ["1", "1", "2", "3", "5", "0.7", "0.3", "1.5", "10"],
    "C": ["1", "2", "3", "0.5", "5", "0.1"],
    "K": ["2", "3", "5", "10", "1.5", "30"],
}
EXTREMES = {"W": ["1e-6", "1e4", "1e9"], "C": ["1e-5", "1e6"], "K": ["1.0001", "1e5", "1e11"]}
NAMES = {"W": ["beta", "b2", "b3"], "C": ["kappa", "k2", "k3"], "G": ["gamma", "g2", "g3"]}


def draw_motifs(random, counts=(1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4)):
    """Motifs of one degree. The first of each list, which are the usual ones, come most often."""
    pool = list(BY_DEGREE[random.choice([2, 2, 2, 3, 3, 4])])
    return [pool.pop(int(len(pool) * random.random() ** 2)) for _ in range(random.choice(counts))]


def draw_number(random, low, high):
    """A number of three digits, uniform in its logarithm between two powers of ten."""
    return f"{10 ** random.uniform(low, high):.3g}"


def _limits(motifs):
    """The power of each density that h must stay below."""
    powers = [Fraction(max_degree(motif), len(edges(motif))) for motif in motifs]
    return dict(zip(density_names(len(motifs)), powers, strict=True))


def _fill(shape, variable, limit):
    return shape.replace("G", f"G[{limit}]").replace("X", variable)


def _shape(random, variable, limit, kinds=(POWERS, LOGARITHMS, SATURATING, CAPPED)):
    (shapes,) = random.choices(kinds, [4, 3, 2, 2][: len(kinds)])
    return _fill(random.choice(shapes), variable, limit)


def _term(random, variable, limits):
    other = random.choice(list(limits))
    first, second = (_shape(random, x, limits[x]) for x in (variable, other))
    factors = [_shape(random, x, limits[x] / 2, (POWERS, SATURATING)) for x in (variable, other)]
    forms = {
        f"W*{first}": 14,
        f"min(W*{first},C)": 3,
        f"W*{factors[0]}*{factors[1]}": 1.5,
        f"min(W*{first},W*{second})": 0.7,
        f"max(W*{first},W*{second})": 0.5,
        f"W*log({variable}+C*{other})": 0.5,
        f"W*log({variable})^C": 0.2,
        f"W*pos(log({variable})-C)": 0.5,
    }
    return random.choices(list(forms), list(forms.values()))[0]


def _template(random, motifs, waived):
    limits = _limits(motifs)
    names = list(limits)
    variables = names + random.sample(names, random.random() < 0.3 / len(names))
    # About one term is drawn from the whole grammar, and the rest are plain, as in a real model.
    text = "+".join(
        _term(random, x, limits)
        if random.random() < 1.2 / len(variables)
        else "W*" + _fill(random.choice(PLAIN), x, limits[x])
        for x in variables
    )
    return text + waived * random.choice(NOT_MONOTONE).replace("X", random.choice(names))


def _constant(random, slot):
    if slot[1]:
        share = Fraction(random.choice(["1/2", "1/2", "1/2", "1/3", "1/4", "2/3", "3/4", "9/10"]))
        return f"({Fraction(slot[1]) * share})"
    return random.choice((EXTREMES if random.random() < 0.04 else NUMBERS)[slot[0]])


def _parameter(random, slot, name):
    """A slot's text in terms of a parameter, and a range in which the parameter is of interest."""
    if slot[1]:
        share = random.choice([name, name, name, f"(1-{name})", f"{name}/(1+{name})"])
        return f"({share}*{slot[1]})", ("0.1", random.choice(["0.7", "0.9"]))
    shifted = [f"({name}+1)", f"({name}-1)", f"(2*{name})", f"{name}^2", f"pos({name}-1)"]
    text = random.choice(shifted) if random.random() < 0.2 else name
    low = random.choice(["0", "0", "0.1", "0.5"]) if slot[0] == "W" else random.choice(["0.5", "1"])
    high = random.choice(["2", "3", "5", "5", "10", "10", "40"])
    if random.random() < 0.05:
        low, high = random.choice([("-2", high), ("0", "1e6"), ("0", "1e-3"), ("-1e21", "1e21")])
    return text, (low, high)


def draw_model(random, parameters):
    """A Case whose h has this many parameters, each with a range."""
    motifs, waived = draw_motifs(random), random.random() < 0.06
    template = _template(random, motifs, waived)
    slots = list(SLOT.finditer(template))
    if len(slots) < parameters:
        return draw_model(random, parameters)
    if len(motifs) > 1 and random.random() < 0.02:
        motifs[-1] = "K3" if max_degree(motifs[0]) > 2 else "K4"

    # Weights are the likeliest to be parameters.
    slots.sort(key=lambda slot: random.random() * (0.3 if slot[0] == "W" else 1))
    unused = {kind: iter(names) for kind, names in NAMES.items()}
    texts, ranges = {}, {}
    for slot in slots[:parameters]:
        name = next(unused[slot[0][0].replace("K", "C")])
        texts[slot.start()], ranges[name] = _parameter(random, slot, name)
    for slot in slots[parameters:]:
        if ranges and not slot[1] and random.random() < 0.15:
            name = random.choice(list(ranges))
            texts[slot.start()] = random.choice([name, f"({name}+1)", f"({name}+2)", f"(2*{name})"])
        else:
            texts[slot.start()] = _constant(random, slot)
    h = SLOT.sub(lambda slot: texts[slot.start()], template)
    return Case(motifs, h, ranges=ranges, options={"outside_theorem": True} if waived else {})


def _sum_of(random, motifs, shapes):
    terms = [
        draw_number(random, -0.7, 1) + "*" + _fill(random.choice(shapes), x, limit)
        for x, limit in _limits(motifs).items()
    ]
    return SLOT.sub(lambda slot: _constant(random, slot), "+".join(terms))


def draw_concave(random):
    """A Case with no parameters, whose h is concave by the rules of convex programming."""
    motifs = draw_motifs(random)
    return Case(motifs, _sum_of(random, motifs, CONCAVE))


def draw_finite(random, options):
    """A Case with no parameters, whose h is finite down to x = 0, as a finite graph needs."""
    motifs = draw_motifs(random, [1, 1, 1, 2])
    return Case(motifs, _sum_of(random, motifs, FINITE), options=options)
