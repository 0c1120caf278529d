"""An implicit value as a Number, whose exact form is derived when it is first wanted."""

from functools import partial

from ergmsym.engine.certified.balls import ball_function
from ergmsym.engine.certified.number import Number
from ergmsym.engine.certified.precision import bits_for, working_precision
from ergmsym.engine.exact.values import ImplicitValue, exact_value


def number_of(value: ImplicitValue, digits: int) -> Number:
    function = ball_function([value.expression], value.variables)
    for guard in (64, 512, 8192):
        with working_precision(bits := bits_for(digits) + guard):
            (ball,) = function(value.enclose(bits) if value.enclose else ())
            number = Number.enclosing(ball, digits=digits, derive=partial(exact_value, value))
        if number.sharp:
            break
    return number
