"""The Chatterjee–Diaconis objective: the free energy of a constant density u.

Parameters that have no value, alpha among them, stay in the expressions as symbols.
"""

from ergmsym.engine.expressions.algebra import call
from ergmsym.engine.expressions.nodes import Expr, Symbol
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.model.models import DenseModel

# No parameter can have these names.
LOGIT, _U = Symbol("logit(u)", False), Symbol("u'", True)
DENSITY = 1 / (1 + call("exp", -LOGIT))


def alpha_of(model: DenseModel) -> Expr:
    return model.values.get("alpha", Symbol("alpha", False))


def energy(model: DenseModel, u: Expr) -> Expr:
    """h(u^e(F_1), …) − αu/2."""
    pairs = zip(model.variables, model.motifs, strict=True)
    h = substitute(model.expression, {x: u ** len(motif.edges) for x, motif in pairs})
    return h - alpha_of(model) * u / 2


def entropy(u: Expr) -> Expr:
    return -u * call("log", u) - (1 - u) * call("log", 1 - u)


def objective(model: DenseModel) -> Expr:
    """The energy plus half the entropy, in `LOGIT`."""
    return energy(model, DENSITY) + (call("log", 1 + call("exp", LOGIT)) - LOGIT * DENSITY) / 2


def field(model: DenseModel) -> Expr:
    """The log-odds of an edge among others of density u, in `LOGIT`.

    The objective's derivative is u(1 − u)/2 times `field − LOGIT`. That difference has the same
    zeros and signs, and unlike the derivative it does not vanish as u nears 0 or 1.
    """
    return 2 * substitute(derivative(energy(model, _U), _U), {_U: DENSITY})
