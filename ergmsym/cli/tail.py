"""`ergmsym tail`."""

from pathlib import Path

import click

import ergmsym
from ergmsym.cli import options
from ergmsym.cli.report import report
from ergmsym.cli.verb import Verb


@click.command("tail", cls=Verb)
@options.motifs
@options.excess
@options.p
@options.n
@options.vary
@options.settings
@options.grid
@options.digits
@options.jobs
@options.as_json
@options.latex
@options.plot
@options.csv
def command(
    motifs: tuple[str, ...],
    excess: list[str] | None,
    p: str | None,
    n: int | None,
    vary: dict[str, tuple[str, str]],
    settings: dict[str, str],
    grid: int | None,
    digits: int,
    jobs: int,
    as_json: bool,
    latex: bool,
    plot: Path | None,
    csv: Path | None,
) -> None:
    """The rate φ of a joint upper tail of G(n,p), with a proof.

    Without --excess, φ of one motif comes as a function of s.
    With --p, φ is a mean-field estimate at that p, and at that n if given.

    \b
    Examples:
      ergmsym tail P3 K3 C4 --excess 2,24,100
      ergmsym tail K3 --excess 8 --p 0.01 --n 2000
      ergmsym tail P3 K3 C4 --vary s1=0:8 --vary s2=0:50 --set s3=100
    """
    if not vary and (settings or grid or csv):
        raise click.UsageError("--set, --grid and --csv go with --vary.")
    if settings and excess:
        raise click.UsageError("Give the excesses with --excess or with --set, not both.")
    result = ergmsym.tail(
        motifs, excess=settings or excess, p=p, n=n, vary=vary, grid=grid, digits=digits, jobs=jobs
    )
    if csv:
        result.to_csv(csv)  # type: ignore[union-attr]
    report(result, as_json=as_json, latex=latex, plot=plot)
