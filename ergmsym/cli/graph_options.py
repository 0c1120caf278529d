"""The graph file that a command reads, and the options that settle an ambiguous one."""

from collections.abc import Callable
from typing import Any

import click

_OPTIONS = (
    click.argument("path", metavar="FILE"),
    click.option("--n", type=int, help="The number of vertices, with those that have no edge."),
    click.option("--header/--no-header", default=None, help="Whether row 1 names the columns."),
    click.option(
        "--columns", metavar="FROM,TO[,WEIGHT]", help="The columns of an edge, by name or number."
    ),
    click.option("--matrix", is_flag=True, help="The file is an adjacency matrix."),
    click.option("--exact-names", is_flag=True, help="Keep names like Ann, ann and NA as written."),
)

p = click.option("--p", metavar="P", help="The edge probability.  [default: the background's]")


def graph_file(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the arguments of `read_graph` to a command."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
