"""The `bounds` command."""

import click

import ergmsym
from ergmsym.cli import options
from ergmsym.cli.report import report
from ergmsym.cli.verb import Verb
from ergmsym.support.errors import InputError


@click.command("bounds", cls=Verb)
@options.motifs
@options.h
@options.settings
@options.excess
@options.outside_theorem
@options.as_json
def command(
    motifs: tuple[str, ...],
    h: str | None,
    settings: dict[str, str],
    excess: list[str] | None,
    outside_theorem: bool,
    as_json: bool,
) -> None:
    """Bounds on ψ or φ from convex programs, to check solve and tail.

    With -H, which must be concave on x ≥ 1, the bounds are on ψ. With --excess they are on φ.

    \b
    Examples:
      ergmsym bounds K3 -H "2*pos(x-1)^(1/3)"
      ergmsym bounds P3 K3 C4 --excess 2,24,100
    """
    if (h is None) == (excess is None) or (h is None and settings):
        raise InputError("give either -H EXPR (with any --set) for ψ, or --excess S1,S2,… for φ")
    subject = motifs if h is None else options.build_model(motifs, h, settings)
    report(ergmsym.bounds(subject, excess=excess, outside_theorem=outside_theorem), as_json=as_json)
