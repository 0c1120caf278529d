"""The errors that users meet. Each message names the cause and the remedy."""

from typing import ClassVar

from ergmsym.support.text import printable


class ErgmsymError(Exception):
    """Base of every deliberate error; `status` is the command's exit status."""

    status: ClassVar[int] = 1

    def __str__(self) -> str:
        # A message may quote a name or a path.
        return printable(super().__str__())


class UnresolvedError(ErgmsymError):
    """The question is well posed, but no answer could be established."""


class InputError(ErgmsymError, ValueError):
    """The input is malformed or meaningless."""

    status = 2


class LimitError(InputError):
    """The input is past a stated limit."""


class HypothesisError(ErgmsymError):
    """A hypothesis of the limit theorem fails for this model."""

    status = 3
