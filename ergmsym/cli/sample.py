"""The `sample` command."""

from pathlib import Path

import click

import ergmsym
from ergmsym.cli import options
from ergmsym.cli.report import report
from ergmsym.cli.verb import Verb


@click.command("sample", cls=Verb)
@options.motifs
@options.h
@options.settings
@options.n
@options.p
@options.dense
@click.option("--draws", default=50, show_default=True, help="Draws from each chain.")
@click.option("--chains", type=int, help="Chains: by default 4, and more where they are cheap.")
@click.option(
    "--start",
    metavar="START",
    help="Run from uniform, hub, clique, empty, full or a graph file alone.",
)
@click.option(
    "--save", metavar="FILE", callback=options.writable, help="Write the last draw as a graph file."
)
@options.seed
@options.jobs
@options.as_json
@options.plot
def command(
    motifs: tuple[str, ...],
    h: str | None,
    settings: dict[str, str],
    n: int,
    p: str | None,
    dense: bool,
    draws: int,
    chains: int | None,
    start: str | None,
    save: Path | None,
    seed: int,
    jobs: int,
    as_json: bool,
    plot: Path | None,
) -> None:
    """Draw graphs from the model, with its basins weighted by their free energies.

    The status is 1 if the chains are frozen, have not converged, or were interrupted.

    \b
    Example:
      ergmsym sample K3 -H "2*pos(x-1)^(1/3)" --n 200 --p 0.1
    """
    from ergmsym.graphs.files.read_write import check_graph_path, write_graph

    if save is not None:
        check_graph_path(save, n)
    model = options.build_model(motifs, h, settings, dense)
    result = ergmsym.sample(
        model, n=n, p=p, draws=draws, chains=chains, start=start, seed=seed, jobs=jobs
    )
    if save is not None:
        write_graph(result.graphs[-1], save)
    report(result, as_json=as_json, plot=plot)
