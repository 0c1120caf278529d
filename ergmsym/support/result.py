"""What results share: a base that prints, serialises and plots them, and their fixed words."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from enum import StrEnum
from typing import IO, TYPE_CHECKING, Any, ClassVar

from ergmsym.support.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame

# Metadata for a dataclass field that stays out of the JSON.
PYTHON_ONLY = {"json": False}


class Result:
    """Base of the frozen dataclasses that verbs return.

    `view` names the module that describes and draws the result: a module of `render`, or any
    other by its full name.
    """

    view: ClassVar[str]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # A dataclass would otherwise compare its fields, and two Numbers may not be comparable.
        # IPython would prefer a dataclass's own repr to a display that it only inherits.
        for method in ("__eq__", "__hash__", "_repr_pretty_"):
            setattr(cls, method, getattr(Result, method))

    def __eq__(self, other: object) -> bool:
        """Two results are equal if they report the same, to the last digit."""
        if not isinstance(other, Result) or type(other) is not type(self):
            return NotImplemented
        return self is other or repr(to_data(self)) == repr(to_data(other))

    def __hash__(self) -> int:
        return hash(repr(to_data(self)))

    @property
    def succeeded(self) -> bool:
        """False if the result reports a failed check; the command then exits with status 1."""
        return True

    def to_dict(self) -> Any:
        """The result as plain data, with its `model` and `version`, as `--json` prints it."""
        from ergmsym.render.statement import with_origin

        return with_origin(to_data(self), self)

    def to_dataframe(self, part: str | None = None) -> DataFrame:
        """A part of the result as a pandas DataFrame. Only this needs pandas.

        Parameters
        ----------
        part
            The attribute whose records are to be the rows, such as "transitions", "boundaries",
            "optimizers" or "basins". By default it is the `rows` of a table, the `trace` of a
            sample, the `grid` of a scan or a diagram, or the `parameters` of a fit.

        Returns
        -------
        pandas.DataFrame
            A Number is three columns of floats: `phi`, which is nan if the Number is wide, and the
            proved bounds `phi_lower` and `phi_upper`. An estimate has no such bounds.

        Raises
        ------
        InputError
            If the result has no such part. The message lists those that it has.
        ModuleNotFoundError
            If pandas is not installed.

        Examples
        --------
        >>> import ergmsym as es
        >>> es.table(["K3", "K4"], excess=1).to_dataframe()[["motif", "edges", "phi"]]
          motif  edges       phi
        0    K3      3  0.333333
        1    K4      6  0.250000
        """
        from ergmsym.render.frames import data_frame

        return data_frame(self, part)

    def latex(self) -> str:
        """The answer as LaTeX mathematics, for a paper.

        Returns
        -------
        str
            A formula or a proved number, without dollar signs.

        Raises
        ------
        InputError
            Unless the result is one of `formula`, `phases` or `entropy` at a point, or of `solve`
            or `tail` in the sparse limit.
        """
        from ergmsym.render.document import view_of

        if hasattr(view := view_of(self), "latex"):
            return str(view.latex(self))
        raise InputError(f"a {type(self).__name__} result has no LaTeX form; print it instead")

    def plot(
        self,
        file: str | os.PathLike[str] | IO[Any] | None = None,
        *,
        ax: Axes | None = None,
        format: str | None = None,
    ) -> Figure:
        """Draw the result.

        Parameters
        ----------
        file
            The path of a PNG, PDF or SVG in which to save the picture, or an open file.
        ax
            The matplotlib axes to draw on; by default, those of a new figure.
        format
            "png", "pdf" or "svg", for an open file. By default it is the end of the file's name;
            without a name, it is PNG for a file of bytes and SVG for one of text.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that was drawn on.

        Raises
        ------
        InputError
            If the result has no picture, or the file cannot be written or has another format.

        Examples
        --------
        >>> import ergmsym as es
        >>> figure = es.solve(es.Model(["K3"], "2*log(x)")).plot()
        >>> figure.set_size_inches(4, 3)
        """
        from ergmsym.render.style import plot

        return plot(self, file, ax, format)

    def __str__(self) -> str:
        from ergmsym.render.document import result_text

        return result_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        from ergmsym.render.document import result_html

        return result_html(self)


def to_data(value: Any) -> Any:
    """Dataclasses become objects, arrays lists, formulas text, and non-finite floats null.

    An object with a `__json__` method chooses its own form. The data are strict JSON.
    """
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if hasattr(value, "__json__"):
        return to_data(value.__json__())
    if is_dataclass(value):
        shown = (field.name for field in fields(value) if field.metadata.get("json", True))
        return {name: to_data(getattr(value, name)) for name in shown}
    if isinstance(value, Mapping):
        return {str(key): to_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_data(item) for item in value]
    if hasattr(value, "tolist"):
        return to_data(value.tolist())
    return str(value)


class Word(StrEnum):
    """A member that compares, prints and displays as its plain text."""

    def __repr__(self) -> str:
        return repr(self.value)


class Symmetry(Word):
    """Whether a constant density is optimal among all graphons."""

    SYMMETRIC = "symmetric"
    BROKEN = "broken"
    UNDECIDED = "undecided"


class Phase(Word):
    """The shape of an optimiser.

    `mixed` has both a clique and a hub, and `blocks` is any other block model. `broken` says
    only that no constant density is optimal. Hypergraphs have endless further phases, which are
    made on demand from the names of what is planted, as in Phase("hub + 2-hub"). So are those
    at fixed densities, from the numbers of blocks that are alike, as in Phase("2+1").
    """

    UNIFORM = "uniform"
    HUB = "hub"
    CLIQUE = "clique"
    MIXED = "mixed"
    BLOCKS = "blocks"
    BROKEN = "broken"

    @classmethod
    def _missing_(cls, value: object) -> Phase | None:
        if not (isinstance(value, str) and re.fullmatch(r".*-hub|≥?\d[\d+]*", value)):
            return None
        phase = str.__new__(cls, value)
        phase._name_ = phase._value_ = value
        return phase

    def __reduce_ex__(self, protocol: object) -> tuple[type[Phase], tuple[str]]:
        return Phase, (self.value,)

    @property
    def rank(self) -> tuple[int, int, str]:
        """The key by which phases are listed: those above in order, and then the others."""
        listed = list(Phase)
        return listed.index(self) if self in listed else len(listed), len(self), self.value

    @classmethod
    def of(cls, *, clique: bool, hub: bool) -> Phase:
        """The phase of a graph that does or does not hold a clique and a hub."""
        if clique:
            return cls.MIXED if hub else cls.CLIQUE
        return cls.HUB if hub else cls.UNIFORM
