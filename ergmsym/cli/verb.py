"""What every command does before its work: see that no output replaces another file in use."""

from itertools import combinations
from pathlib import Path
from typing import Any

import click

from ergmsym.support.errors import InputError


class Verb(click.Command):
    """An option that names an output gives a Path, and the `READ` options may name inputs."""

    READ = ("motifs", "path", "source", "start")

    def invoke(self, ctx: click.Context) -> Any:
        given = {option: ctx.params.get(str(option.name)) for option in self.params}
        outputs = {key.opts[0]: path for key, path in given.items() if isinstance(path, Path)}
        if outputs:
            _keep_apart(outputs, [ctx.params.get(name) for name in self.READ])
        return super().invoke(ctx)


def _keep_apart(outputs: dict[str, Path], read: list[Any]) -> None:
    from ergmsym.support.files import check_writable, same_file

    words = [word for each in read if each for word in ([each] if isinstance(each, str) else each)]
    # A motif may be given as LABEL=FILE, and the shell may redirect a file to the input "-".
    inputs = [*words, *(word.rpartition("=")[2] for word in words)]
    inputs += ["/dev/stdin"] if "-" in words else []
    for path in outputs.values():
        check_writable(path, inputs)
    written = [*outputs.items(), ("standard output", Path("/dev/stdout"))]
    for (option, path), (other, other_path) in combinations(written, 2):
        if same_file(path, other_path):
            raise InputError(f"{option} and {other} would both write {path}; give each a file")
