"""Users' files: decoded as text, and written whole or not at all, never over an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ergmsym.support.errors import InputError

# In order of preference: what is valid UTF-8 is UTF-8, however unlike prose a list of names is.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(data: bytes) -> str:
    """The text in a file's bytes, with every line ending as a newline."""
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100)
    if not readings:
        raise InputError("the file is not text in a known encoding; save it as UTF-8")
    text = str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def check_writable(path: str | os.PathLike[str], inputs: Iterable[object] = ()) -> Path:
    """Refuse a path that cannot be written, or is one of `inputs`, before any work is spent."""
    target = Path(path)
    for source in inputs:
        if isinstance(source, str | os.PathLike) and _replaces(target, source):
            raise InputError(
                f"cannot write {target}: it would replace the input {source}; choose another path"
            )
    with _scratch_beside(target):
        return target


def same_file(first: str | os.PathLike[str], second: str | os.PathLike[str]) -> bool:
    """Whether two paths lead to one file, by links of either kind, or will once it is written."""
    try:
        return Path(first).samefile(second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft of the same name, which replaces `path` only if the block succeeds."""
    import shutil

    target = Path(path)
    with _scratch_beside(target) as folder:
        draft = folder / target.name
        yield draft
        if target.exists():
            # The mode grants rights to the file's group, so that is kept too where it may be.
            with suppress(PermissionError):
                if draft.stat().st_gid != (group := target.stat().st_gid):
                    shutil.chown(draft, group=group)
            shutil.copymode(target, draft)
        draft.replace(target.resolve())


def _replaces(target: Path, source: str | os.PathLike[str]) -> bool:
    # Path.exists raises on a long name, which a motif may have.
    return os.path.exists(source) and same_file(target, source)  # noqa: PTH110


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    import tempfile

    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(
                f"cannot write {target}: it is not a writable file; choose another path"
            )
        with tempfile.TemporaryDirectory(dir=target.resolve().parent, prefix=".ergmsym-") as folder:
            yield Path(folder)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}; choose another path") from error
