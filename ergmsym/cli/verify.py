"""`ergmsym verify`."""

from pathlib import Path

import click

import ergmsym
from ergmsym.cli import options
from ergmsym.cli.report import report
from ergmsym.cli.verb import Verb
from ergmsym.support.errors import InputError


@click.command("verify", cls=Verb)
@click.argument("motifs", nargs=-1, metavar="[MOTIF...]")
@options.h
@options.settings
@options.dense
@options.n
@options.p
@options.outside_theorem
@click.option("--claim", "claims", multiple=True, metavar="NAME", help="Try only this claim.")
@click.option("--list", "listed", is_flag=True, help="State the claims without trying them.")
@click.option(
    "--report",
    "page",
    metavar="FILE",
    callback=options.writable,
    help="Write a self-contained HTML page.",
)
@options.seed
@options.jobs
@options.as_json
@options.plot
def command(
    motifs: tuple[str, ...],
    h: str | None,
    settings: dict[str, str],
    dense: bool,
    n: int | None,
    p: str | None,
    outside_theorem: bool,
    claims: tuple[str, ...],
    listed: bool,
    page: Path | None,
    seed: int,
    jobs: int,
    as_json: bool,
    plot: Path | None,
) -> None:
    """Check the theory, or your own model, against independent measurements.

    Without motifs, it tries the theory's claims. With motifs and -H, it checks that model from
    its closed form down to the sampler, which needs --n and --p. The status is 1 if a check fails.

    \b
    Examples:
      ergmsym verify --report theory.html
      ergmsym verify --claim edge-triangle
      ergmsym verify C4 -H "beta*pos(x-1)^(1/4)" --set beta=3
    """
    if motifs and h is None:
        raise InputError("give h with -H to check a model, or name a claim with --claim")
    if not motifs and (h is not None or settings or dense):
        raise InputError('the motifs are missing; give them as in verify K3 -H "log(x)"')
    result = ergmsym.verify(
        options.build_model(motifs, h, settings, dense) if motifs else None,
        claims=claims or None,
        list=listed,
        n=n,
        p=p,
        outside_theorem=outside_theorem,
        report=page,
        seed=seed,
        jobs=jobs,
    )
    report(result, as_json=as_json, plot=plot)
