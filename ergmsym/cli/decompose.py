"""The command `decompose`."""

from pathlib import Path
from typing import Any

import click

import ergmsym
from ergmsym.cli import graph_options, options
from ergmsym.cli.report import report
from ergmsym.cli.verb import Verb


@click.command("decompose", cls=Verb)
@click.option("--epsilon", required=True, metavar="E", help="The residual's norm is to be ≤ E·p.")
@graph_options.p
@click.option("--degree", default=2, show_default=True, metavar="DELTA", help="Δ.")
@click.option("--max-cuts", default=60, show_default=True, help="The most cuts to use.")
@graph_options.graph_file
@options.as_json
@options.plot
def command(
    epsilon: str,
    p: str | None,
    degree: int,
    max_cuts: int,
    as_json: bool,
    plot: Path | None,
    **file: Any,
) -> None:
    """Split a graph into a few cut matrices and a small residual.

    FILE is any file that `structure` reads. The exit status is 1 if E·p is not reached.

    \b
    Example:
      ergmsym decompose friends.csv --epsilon 0.5 --plot parts.png
    """
    graph = ergmsym.read_graph(**file)
    result = ergmsym.decompose(graph, epsilon=epsilon, p=p, degree=degree, max_cuts=max_cuts)
    report(result, as_json=as_json, plot=plot)
