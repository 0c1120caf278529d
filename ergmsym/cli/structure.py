"""The command `structure`."""

from pathlib import Path
from typing import Any

import click

import ergmsym
from ergmsym.cli import graph_options, options
from ergmsym.cli.report import report
from ergmsym.cli.verb import Verb


@click.command("structure", cls=Verb)
@click.option("--motif", "motifs", multiple=True, metavar="MOTIF", help="Report its observed x.")
@graph_options.p
@click.option("--degree", type=int, metavar="DELTA", help="Δ.  [default: the motifs', or 2]")
@graph_options.graph_file
@options.as_json
@options.plot
def command(
    motifs: tuple[str, ...],
    p: str | None,
    degree: int | None,
    as_json: bool,
    plot: Path | None,
    **file: Any,
) -> None:
    """Find the almost-clique and almost-hub of a graph.

    FILE is an edge list, an adjacency matrix in text, or a .graphml, .gml, .g6, .mtx, .npy or
    .npz file.

    \b
    Example:
      ergmsym structure friends.csv --motif K3 --motif C4
    """
    result = ergmsym.structure(ergmsym.read_graph(**file), motifs=motifs, p=p, degree=degree)
    report(result, as_json=as_json, plot=plot)
