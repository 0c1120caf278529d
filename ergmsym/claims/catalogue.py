"""The claims by name. Each is the `CLAIM` of the module of that name."""

from importlib import import_module
from typing import Any

from ergmsym.claims.claim import Claim, judge
from ergmsym.claims.evidence import Outcome
from ergmsym.support.errors import ErgmsymError, InputError

NAMES = (
    "erdos-renyi",
    "planted-limit",
    "planted-counts",
    "mean-field",
    "sparse-limit",
    "edge-triangle",
    "edge-k3-p3",
    "duality",
    "bglz",
    "finite-tail",
    "stability",
    "typical-structure",
    "spectral-form",
    "growth-condition",
    "decomposition",
    "chatterjee-diaconis",
    "radin-yin",
    "bhamidi-bressler-sly",
    "lubetzky-zhao",
    "eldan-gross",
)


def select(wanted: object) -> tuple[str, ...]:
    """The names that were asked for, once each, or all of them."""
    if wanted is None:
        return NAMES
    given = wanted if isinstance(wanted, list | tuple) else [wanted]
    names = tuple(dict.fromkeys(str(name).lower().replace("_", "-") for name in given))
    for name in names:
        if name not in NAMES:
            raise InputError(f"there is no claim {name!r}; the claims are {', '.join(NAMES)}")
    return names or NAMES


def load(name: str) -> Claim[Any, Any]:
    claim: Claim[Any, Any] = import_module(f"ergmsym.claims.{name.replace('-', '_')}").CLAIM
    return claim


def try_claim(name: str, seed: int) -> Outcome:
    """A verb that gives no answer fails the claim, and leaves the other claims to run."""
    claim = load(name)
    try:
        return judge(claim.stated(name), claim.compare(claim.predict(), claim.measure(seed)))
    except ErgmsymError as error:
        return judge(claim.stated(name), [], str(error))
