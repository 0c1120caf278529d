"""Stated limits. Each is declared beside the work that it guards, and listed in docs/limits.md."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral

from ergmsym.support.errors import InputError, LimitError


@dataclass(frozen=True)
class Limit:
    """The most of something that one call accepts."""

    what: str
    most: int
    remedy: str

    def check(self, amount: float) -> None:
        if amount > self.most:
            shown = f"{round(amount):,}" if amount < 1e15 else f"{Decimal(amount):.1e}"
            raise LimitError(
                f"{self.what}: {shown} is past the limit of {self.most:,}; {self.remedy}"
            )


def whole_number(name: str, value: object, *, least: int = 1) -> int:
    """`value` as an int, or an error that names the option."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def check_ordered(name: str, values: object) -> None:
    """Refuse a set, whose order is arbitrary, and a dict, which would give its keys."""
    if isinstance(values, Mapping | Set):
        kind = "dict" if isinstance(values, Mapping) else "set"
        raise InputError(f"the order of {name} matters, so give a list, not a {kind}")


def as_list(name: str, values: object) -> list[object]:
    """One value or several in order, as a list."""
    check_ordered(name, values)
    if isinstance(values, Iterable) and not isinstance(values, str | bytes):
        return list(values) if getattr(values, "ndim", 1) else [values]
    return [values]
