"""Exact forms and equality proofs, on systems whose zeros mpmath finds independently."""

import pickle

import mpmath
import pytest
import sympy
from flint import arb

import ergmsym as es
from ergmsym.engine.certified.balls import working_precision
from ergmsym.engine.certified.newton import System
from ergmsym.engine.exact import values
from ergmsym.engine.exact.simplify import Simplifier
from ergmsym.engine.exact.solving import SolvedValue
from ergmsym.engine.exact.values import ImplicitValue, IsolatedZero, exact_value, proved_equal
from ergmsym.engine.expressions.algebra import Symbol
from ergmsym.engine.expressions.symbolic import to_sympy
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.engine.formulas.reading import parse_formula


def read(text):
    return parse_formula(text).expression


def implicit(expression, equations, **start):
    """The value at the zero near `start`; "d/u f" is the derivative of f in u."""
    variables = [Symbol(name, False) for name in start]
    system = [
        derivative(read(text[4:]), Symbol(text[2], False)) if text[:2] == "d/" else read(text)
        for text in equations
    ]
    with mpmath.workdps(130), working_precision(450):
        function = sympy.lambdify(list(start), [to_sympy(eq) for eq in system], "mpmath")
        zero = mpmath.findroot(function, list(start.values()), solver="mdnewton", maxsteps=99)
        balls = [arb(x.real) * arb(1, 1e-100) for x in zero]
    return ImplicitValue(read(expression), system, variables, lambda bits: balls)


def stationary(expression, objective, **start):
    return implicit(expression or objective, [f"d/{x} {objective}" for x in start], **start)


TWO_MOTIFS = "v^(1/2) + 6*(3*v + u^(3/2))^(1/3) - u/2 - v"
FREE_ENERGY = "beta*u^3 - alpha*u/2 - (u*log(u) + (1-u)*log(1-u))/2"
KNOWN = [
    (("", "(3*v)^(1/3) - v"), {"v": 0.3}, "2/3"),
    (("", "2*(3*v)^(1/3) - v"), {"v": 0.9}, "4*sqrt(2)/3"),
    (("", "log(1 + 3*v) - v"), {"v": 0.6}, "log(3) - 2/3"),
    (("u", "2*u^(39/40) - u/2"), {"u": 4.39e23}, "(39/10)**40"),
    (("v", "(3*v)^0.37 - v"), {"v": 0.4}, "(37*3**(37/100)/100)**(100/63)"),
    (("v", "pi*sqrt(v) - v"), {"v": 2}, "pi**2/4"),
    (("v", "2 - 2*exp(-3*v) - v"), {"v": 0.6}, "log(6)/3"),
    (("v", "log(1 + 4*v + 2*v^2) - v"), {"v": 1.2}, "sqrt(6)/2"),
]


@pytest.mark.parametrize(("texts", "start", "expected"), KNOWN)
def test_closed_forms(texts, start, expected):
    exact = exact_value(stationary(*texts, **start))
    assert not exact.has(sympy.CRootOf, sympy.Float)
    assert abs((exact / sympy.sympify(expected)).evalf(60) - 1) < 1e-50


def test_the_side_of_a_cap_is_seen():
    value = stationary("min(sqrt(v), 5) - v", "sqrt(v) - v", v=0.2)
    capped = value._replace(equations=[derivative(value.expression, value.variables[0])])
    assert exact_value(capped) == sympy.Rational(1, 4)


def test_corner_of_two_level_curves():
    value = implicit("u/2 + v", ["v - 2", "4*v + 2*v^2 + u^2 - 100"], u=9, v=2)
    assert exact_value(value) == 2 + sympy.sqrt(21)


@pytest.mark.parametrize(
    ("value", "digits"),
    [
        (lambda: stationary("", "(4*v + 2*v^2)^(1/4) - v", v=0.3), "0.78395877358427981871"),
        (lambda: stationary("", TWO_MOTIFS, u=35.7, v=0.36), "18.3001007527770576817"),
        (lambda: stationary("v", TWO_MOTIFS, u=35.7, v=0.36), "0.36048560391402086137"),
        (
            lambda: implicit(
                "u/2 + v", ["3*v + u^(3/2) - 25", "4*v + 2*v^2 + u^2 - 100"], u=4.1, v=5.5
            ),
            "7.5868549612148607122",
        ),
    ],
)
def test_roots_of_minimal_polynomials(value, digits):
    exact = exact_value(value())
    assert exact.has(sympy.CRootOf)
    assert abs(exact.evalf(25) - sympy.Float(digits, 25)) < 1e-18


def test_a_root_very_near_a_fraction_is_evaluated():
    """a is 2251875390625/256 to 30 digits, which stalls an isolation by continued fractions."""
    (best,) = es.solve(es.Model("K7", "10*pos(x-3/2)^(1/4)"), digits=50).optimizers
    root = best.a.exact
    sympy.CRootOf.clear_cache()
    for copy in (root, pickle.loads(pickle.dumps(root))):
        assert abs(copy.evalf(60) - sympy.Float(str(best.a), 60)) < 1e-39
    assert abs(root.eval_rational(dx=sympy.Rational(1, 10**40)) - root.eval_approx(70)) < 1e-40
    assert root > 0
    assert "CRootOf(256*x**21" in str(root + 1)
    assert {root + 1} == {sympy.sympify(str(root)) + 1}


def test_logarithm_of_a_root():
    value = stationary("", "2*log(1 + u^(3/2)) - u/2", u=5.6)
    exact = exact_value(value)
    assert exact.has(sympy.log)
    expected = to_sympy(value.expression).subs("u", float(value.enclose(64)[0]))
    assert float(exact) == pytest.approx(float(expected), rel=1e-13)


@pytest.mark.parametrize("power", ["1/3", "37/100"])
def test_transition_point(power):
    hub, clique = f"beta*(3*v)^({power}) - v", f"beta*u^(3/2*{power}) - u/2"
    equations = [f"d/v {hub}", f"d/u {clique}", f"{hub} - ({clique})"]
    gamma = 3 * sympy.Rational(power)
    expected = ((6 - 2 * gamma) / (6 - 3 * gamma)) ** ((2 - gamma) * (3 - gamma) / gamma) / gamma
    exact = exact_value(implicit("beta", equations, u=3, v=0.8, beta=float(expected)))
    assert abs((exact - expected).evalf(60)) < 1e-50


def test_critical_end_point():
    slopes = [read(FREE_ENERGY)]
    for _ in range(3):
        slopes.append(derivative(slopes[-1], Symbol("u", False)))
    start = {"u": 0.66, "alpha": 0.8, "beta": 0.56}
    exact = {name: exact_value(implicit(name, map(repr, slopes[1:]), **start)) for name in start}
    assert exact["beta"] == sympy.Rational(9, 16)
    assert exact["alpha"] == sympy.Rational(3, 2) - sympy.log(2)


@pytest.mark.parametrize(
    ("objective", "start"),
    [
        ("(4*v + 2*v^2)^0.37 - v", 0.5),
        ("(4*v + 2*v^2)^0.3712345678 - v", 0.5),
        ("v*log(v)^2 - v^2", 0.1),
    ],
)
def test_giving_up(objective, start):
    assert exact_value(stationary("", objective, v=start)) is None


def test_constants():
    assert exact_value(ImplicitValue(read("sqrt(12) - sqrt(3)"))) == sympy.sqrt(3)
    assert exact_value(ImplicitValue(read("sqrt(3 + 2*sqrt(2)) - sqrt(2)"))) == 1


@pytest.mark.parametrize(("beta", "tied"), [("16/9", True), ("(16/9 + 1e-200)", False)])
def test_tie_between_hub_and_clique(beta, tied):
    hub = stationary("", f"{beta}*(3*v)^(1/3) - v", v=0.8)
    clique = stationary("", f"{beta}*u^(1/2) - u/2", u=3)
    assert proved_equal(hub, clique) is tied


def test_equality_without_a_short_form():
    first = implicit("u^2", ["u^7 - u - 1"], u=1.1)
    second = implicit("v", ["v*(v^3 - 1)^2 - 1"], v=1.24)
    assert proved_equal(first, second)
    assert not proved_equal(first._replace(expression=read("u^2 + 1e-150")), second)


def test_two_roots_of_one_polynomial_differ():
    close = [ImplicitValue(read(f"1 {sign} 1e-150*sqrt(3 + sqrt(2))")) for sign in "+-"]
    assert not proved_equal(*close)


def test_equality_of_logarithms():
    hub = stationary("", "log(1 + 3*v) - v", v=0.6)
    assert proved_equal(hub, ImplicitValue(read("log(36)/2 - log(2) - 2/3")))
    assert not proved_equal(hub, ImplicitValue(read("log(3 + 1e-200) - 2/3")))


def solved_near(equation, ball):
    """The closed form that an equation in u gives to its zero in the ball."""
    with working_precision(128):
        zero = IsolatedZero([], 10**6)
        unknown = zero.variable(ball)
        (symbol,) = read(equation).symbols
        return zero.solve(substitute(read(equation), {symbol: unknown}), unknown)


def test_a_formula_is_chosen_by_the_enclosure():
    assert solved_near("u^2 - 5*u + 6", arb(3, 0.1)) is read("3")
    assert solved_near("u^2 - 5*u + 6", arb(2.5, 0.6)) is None
    assert solved_near("u^2 - 4", arb(-2, 0.1)) is read("-2")


def test_roots_that_their_enclosures_do_not_separate_are_not_equal():
    t = Symbol("t", True)
    quintic = (t - 1) ** 5 - (t - 1) ** 2 + read("2e-300")
    with working_precision(2000):
        system = System((quintic,), (t,))
        roots = [system.root_near([1 + side * arb(10) ** -150 * 1.4], 50) for side in (1, -1)]
        balls = [root.enclosure[0] + arb(0, 1e-100) for root in roots]
    first, second = (ImplicitValue(t, [quintic], [t], lambda _, b=ball: [b]) for ball in balls)
    assert not proved_equal(first, second)
    assert exact_value(first) is None


def test_a_root_is_named_only_if_no_other_meets_its_enclosure():
    t = Symbol("t", True)

    def root_in(ball):
        return exact_value(ImplicitValue(t, [t**5 - 5 * t + 1], [t], lambda _: [ball]))

    # The positive roots are near 0.2 and 1.44.
    assert root_in(arb(1.44, 0.01)).index == 2
    assert root_in(arb(0.8, 0.7)) is None


def test_a_constant_that_is_not_real_has_no_form():
    assert exact_value(ImplicitValue(read("log(pi - 3)"))) == sympy.log(sympy.pi - 3)
    assert exact_value(ImplicitValue(read("log(3 - pi)"))) is None


def test_a_form_that_misses_the_enclosure_is_withheld(monkeypatch):
    value = ImplicitValue(read("sqrt(2)"))
    assert exact_value(value) == sympy.sqrt(2)
    monkeypatch.setattr(Simplifier, "_shortest", lambda self, form: read("sqrt(3)"))
    assert exact_value(value) is None


@pytest.mark.parametrize(("need", "taken"), [("1", True), ("-1", False)])
def test_a_solution_counts_only_if_its_needs_may_hold(monkeypatch, need, taken):
    # The solver drops most such solutions itself, but does not promise to.
    monkeypatch.setattr(values, "solve_for", lambda *_: [SolvedValue(read("3"), (read(need),))])
    assert (solved_near("u - 3", arb(3, 0.1)) is read("3")) is taken


@pytest.mark.parametrize(("square", "solved"), [(arb(1, 0.5), True), (arb(1, 2), False)])
def test_a_solution_counts_only_if_it_is_proved_to_be_defined(square, solved):
    with working_precision(128):
        zero = IsolatedZero([], 10**6)
        u, v = zero.variable(arb(1, 0.5)), zero.variable(square)
        assert (zero.solve(u**2 - v, u) is not None) is solved
