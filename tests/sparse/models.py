"""Seeded random models within the theorem, and their objective by a route of its own."""

import random
from fractions import Fraction

import mpmath
import sympy

import ergmsym as es

FAMILIES = [
    ["K3", "P3", "C4", "C5", "P4", "P5", "K3+P3"],
    ["K4", "K2,3", "K3,3", "K1,3", "petersen", "K4+K3"],
]
SHAPES = [
    "{w}*pos({x}-1)^({g})",
    "{w}*{x}^({g})",
    "{w}*log({x})",
    "{w}*min({x}, {cap})^({g})",
    "{w}*tanh({x}/{cap})",
    "{w}*pos({x}-{cap})^({g})",
    "{w}*{x}/({x}+{cap})",
]


def random_model(seed):
    rng = random.Random(seed)
    motifs = rng.sample(rng.choice(FAMILIES), 1 + seed % 3)
    family = es.Model(motifs, "0")
    terms = [
        rng.choice(SHAPES).format(
            w=Fraction(rng.randint(3, 60), 10),
            x=f"x{k}",
            g=Fraction(int(rng.uniform(25, 75) * family.degree / len(motif.edges)), 100),
            cap=rng.randint(2, 30),
        )
        for k, motif in enumerate(family.motifs, 1)
    ]
    return es.Model(motifs, " + ".join(terms))


def objective(model):
    """h(T(a, b)) − a/2 − b in mpmath, through sympy and not through Arb."""
    densities = {
        sympy.Symbol(x.name): es.formula(motif, degree=model.degree)
        for x, motif in zip(model.variables, model.motifs, strict=True)
    }
    function = model.h.subs(densities, simultaneous=True) - es.a / 2 - es.b
    return sympy.lambdify([es.a, es.b], function, [{"max": max, "min": min}, "mpmath"])


def agrees(number, text):
    """Whether a Number matches a decimal to the digits given."""
    digits = len(text.partition("e")[0].replace(".", "").lstrip("-0"))
    with mpmath.workdps(digits + 20):
        return mpmath.almosteq(number.value, mpmath.mpf(text), 10.0 ** (1 - digits), 0)
