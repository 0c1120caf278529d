"""The `formula` command."""

import click

from ergmsym.cli import options
from ergmsym.cli.report import report
from ergmsym.cli.verb import Verb


@click.command("formula", cls=Verb)
@options.motifs
@click.option("--explain", is_flag=True, help="Show the derivation, and corrections at finite p.")
@click.option("--degree", type=int, metavar="DELTA", help="The Δ of the motif's family.")
@options.as_json
def command(motifs: tuple[str, ...], explain: bool, degree: int | None, as_json: bool) -> None:
    """The limiting density T_F(a,b) of each motif.

    A motif is a name (K4, C5, P3, K2,3, 2-star, petersen), a disjoint union (K3+P3), a list of
    edges (0-1,1-2,2-0), a graph6 code (g6:Bw) or a graph file.

    \b
    Example:
      ergmsym formula C4 --explain
    """
    from ergmsym.sparse.tables.derivation import derive

    report(derive(motifs, degree, explain), as_json=as_json)
