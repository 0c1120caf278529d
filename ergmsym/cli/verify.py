"""`ergmsym verify`."""

import click

import ergmsym
from ergmsym.cli import options
from ergmsym.cli.report import report


@click.command("verify")
@options.as_json
def command(as_json: bool) -> None:
    """Check the theory numerically."""
    report(ergmsym.verify(), as_json=as_json)
