"""`ergmsym solve`."""

from pathlib import Path

import click

import ergmsym
from ergmsym.cli import options
from ergmsym.cli.report import report
from ergmsym.cli.verb import Verb


@click.command("solve", cls=Verb)
@options.motifs
@options.h
@options.settings
@options.dense
@options.digits
@options.outside_theorem
@click.option("--local-maxima", is_flag=True, help="List the losing local maxima and their gaps.")
@options.as_json
@options.latex
@options.plot
def command(
    motifs: tuple[str, ...],
    h: str | None,
    settings: dict[str, str],
    dense: bool,
    digits: int,
    outside_theorem: bool,
    local_maxima: bool,
    as_json: bool,
    latex: bool,
    plot: Path | None,
) -> None:
    """The free energy ψ and its optimisers, with a proof.

    Parameters left without a value give ψ as a formula, piece by piece.

    \b
    Example:
      ergmsym solve K3 -H "beta*pos(x-1)^(1/3)" --set beta=2 --digits 50
    """
    model = options.build_model(motifs, h, settings, dense)
    solution = ergmsym.solve(
        model, digits=digits, outside_theorem=outside_theorem, local_maxima=local_maxima
    )
    report(solution, as_json=as_json, latex=latex, plot=plot)
