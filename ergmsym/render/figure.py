"""Drawing a result, and saving the picture."""

from __future__ import annotations

import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ergmsym.support.errors import InputError
from ergmsym.support.files import check_writable, whole_file
from ergmsym.support.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = (".png", ".pdf", ".svg")


def check_picture_path(file: str | os.PathLike[str]) -> Path:
    if Path(file).suffix.lower() not in FORMATS:
        raise InputError(f"cannot tell the format of {file}; end its name in {', '.join(FORMATS)}")
    return check_writable(file)


def plot(result: Result, file: str | os.PathLike[str] | None, ax: Axes | None) -> Figure:
    """Call the `draw(result, ax)` of the result's plot module, in the house style."""
    import matplotlib.pyplot as plt

    from ergmsym.render.style import RC

    module = result.view if "." in result.view else f"ergmsym.render.plots.{result.view}"
    if find_spec(module) is None:
        raise InputError(f"a {type(result).__name__} result has no picture")
    if file is not None:
        check_picture_path(file)
    with plt.rc_context(RC):
        figure: Figure = import_module(module).draw(result, ax)
        if file is not None:
            with whole_file(file) as draft:
                figure.savefig(draft)
            if ax is None:
                plt.close(figure)
    return figure
