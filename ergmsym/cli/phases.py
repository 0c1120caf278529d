"""The `phases` command."""

from pathlib import Path

import click

import ergmsym
from ergmsym.cli import options
from ergmsym.cli.report import report
from ergmsym.cli.verb import Verb


@click.command("phases", cls=Verb)
@options.motifs
@options.h
@options.vary
@options.settings
@options.dense
@options.p
@options.n
@options.grid
@options.digits
@options.outside_theorem
@options.jobs
@options.as_json
@options.plot
@options.csv
def command(
    motifs: tuple[str, ...],
    h: str | None,
    vary: dict[str, tuple[str, str]],
    settings: dict[str, str],
    dense: bool,
    p: str | None,
    n: int | None,
    grid: int | None,
    digits: int,
    outside_theorem: bool,
    jobs: int,
    as_json: bool,
    plot: Path | None,
    csv: Path | None,
) -> None:
    """The transitions along one parameter, or the phase diagram of two.

    With --p, or --vary p=LO:HI on a log scale, they are mean-field estimates.

    \b
    Examples:
      ergmsym phases K3 -H "beta*pos(x-1)^(1/3)" --vary beta=0:4
      ergmsym phases P3 K3 -H "b1*log(x1) + b2*log(x2)" --vary b1=0:1.5 --vary b2=0:4
      ergmsym phases K3 -H "beta*pos(x-1)^(1/3)" --vary beta=0:4 --vary p=1e-6:0.2
      ergmsym phases K3 -H "beta*x" --dense --vary alpha=0:4 --vary beta=0:3
    """
    model = options.build_model(motifs, h, settings, dense)
    result = ergmsym.phases(
        model,
        vary=vary,
        p=p,
        n=n,
        grid=grid,
        digits=digits,
        outside_theorem=outside_theorem,
        jobs=jobs,
    )
    if csv:
        result.to_csv(csv)
    report(result, as_json=as_json, plot=plot)
