"""Output files, written whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ergmsym.support.errors import InputError


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Refuse a path that cannot be written, before any work is spent on its content."""
    target = Path(path)
    with _scratch_beside(target):
        return target


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft of the same name, which replaces `path` only if the block succeeds."""
    target = Path(path)
    with _scratch_beside(target) as folder:
        draft = folder / target.name
        yield draft
        draft.replace(target.resolve())


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(
                f"cannot write {target}: it is not a writable file; choose another path"
            )
        with tempfile.TemporaryDirectory(dir=target.resolve().parent, prefix=".ergmsym-") as folder:
            yield Path(folder)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}; choose another path") from error
