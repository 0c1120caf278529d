"""The end of every command: print the result, draw it, and set the exit status."""

import json
from pathlib import Path

import click

from ergmsym.support.result import Result


def report(result: Result, *, as_json: bool, plot: Path | None = None) -> None:
    click.echo(json.dumps(result.to_dict(), allow_nan=False) if as_json else str(result))
    if plot is not None:
        result.plot(plot)
    if not result.succeeded:
        click.get_current_context().exit(1)
