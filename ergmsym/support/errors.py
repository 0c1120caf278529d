"""The errors that users meet. Each message names the cause and the remedy."""

from typing import ClassVar

from ergmsym.support.text import printable


class ErgmsymError(Exception):
    """The base of every deliberate error. Its message names the cause and the remedy.

    Attributes
    ----------
    status
        The command's exit status.

    Examples
    --------
    >>> import ergmsym as es
    >>> try:
    ...     es.solve(es.Model(["K3"], "x"))
    ... except es.ErgmsymError as error:
    ...     type(error).__name__, error.status
    ('HypothesisError', 3)
    """

    status: ClassVar[int] = 1

    def __str__(self) -> str:
        # A message may quote a name or a path.
        return printable(super().__str__())


class UnresolvedError(ErgmsymError):
    """The question is well posed, but no answer could be established. The status is 1.

    It is raised in place of a guess, as when the optimisers cannot be bounded.
    """


class InputError(ErgmsymError, ValueError):
    """The input is malformed or meaningless. It is also a ValueError, and the status is 2."""

    status = 2


class LimitError(InputError):
    """The input is past a stated limit, which the message names. The status is 2."""


class HypothesisError(ErgmsymError):
    """A hypothesis of the limit theorem fails for this model. The status is 3.

    Where a verb takes `outside_theorem`, that computes the supremum anyway.
    """

    status = 3
