"""The `meanfield` command."""

from pathlib import Path

import click

import ergmsym
from ergmsym.cli import options
from ergmsym.cli.report import report
from ergmsym.cli.verb import Verb


@click.command("meanfield", cls=Verb)
@options.motifs
@options.h
@options.settings
@options.p
@options.n
@options.dense
@click.option("--blocks", default=3, show_default=True, help="The most blocks to use.")
@click.option("--full", is_flag=True, help="Also optimise over the whole n × n matrix.")
@click.option("--convex", is_flag=True, help="Compare with a convex–concave ascent in cvxpy.")
@options.seed
@options.as_json
@options.plot
def command(
    motifs: tuple[str, ...],
    h: str | None,
    settings: dict[str, str],
    p: str | None,
    n: int | None,
    dense: bool,
    blocks: int,
    full: bool,
    convex: bool,
    seed: int,
    as_json: bool,
    plot: Path | None,
) -> None:
    """The mean-field optimum at finite p, and at finite n if given.

    \b
    Example:
      ergmsym meanfield K3 -H "beta*pos(x-1)^(1/3)" --set beta=2.25 --p 0.05 --n 2000
    """
    model = options.build_model(motifs, h, settings, dense)
    result = ergmsym.meanfield(model, p=p, n=n, blocks=blocks, full=full, convex=convex, seed=seed)
    report(result, as_json=as_json, plot=plot)
