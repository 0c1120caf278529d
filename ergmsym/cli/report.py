"""The end of every command: print the result, draw it, and set the exit status."""

import json
from pathlib import Path

import click

from ergmsym.support.result import Result


def report(result: Result, *, as_json: bool, latex: bool = False, plot: Path | None = None) -> None:
    if as_json and latex:
        raise click.UsageError("Give --json or --latex, not both.")
    if as_json:
        click.echo(json.dumps(result.to_dict(), allow_nan=False))
    else:
        click.echo(result.latex() if latex else str(result))
    if plot is not None:
        result.plot(plot)
    if not result.succeeded:
        click.get_current_context().exit(1)
