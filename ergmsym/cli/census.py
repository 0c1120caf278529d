"""The `census` command."""

from pathlib import Path

import click

import ergmsym
from ergmsym.cli import options
from ergmsym.cli.report import report
from ergmsym.cli.verb import Verb


@click.command("census", cls=Verb)
@options.motifs
@options.h
@options.settings
@options.n
@options.p
@options.dense
@options.as_json
@options.plot
def command(
    motifs: tuple[str, ...],
    h: str | None,
    settings: dict[str, str],
    n: int,
    p: str | None,
    dense: bool,
    as_json: bool,
    plot: Path | None,
) -> None:
    """Λ and the moments, summed over all graphs on n ≤ 8 vertices.

    \b
    Example:
      ergmsym census K3 -H "pos(x-1)^(1/3)" --n 6 --p 0.3
    """
    model = options.build_model(motifs, h, settings, dense)
    report(ergmsym.census(model, n=n, p=p), as_json=as_json, plot=plot)
