"""Users' sparse matrices, whose indices scipy follows into memory without checking them."""

from copy import copy
from typing import Any

from ergmsym.support.errors import InputError


def checked_entries(matrix: Any) -> Any:
    """The entries of a scipy sparse matrix, as a `coo_array`, once its indices are known sound."""
    from scipy.sparse import coo_array, dia_array

    try:
        if matrix.format == "lil":
            lengths = list(map(len, matrix.rows))
            if len(lengths) != matrix.shape[0] or lengths != list(map(len, matrix.data)):
                raise ValueError("its rows and its data differ in length")
            matrix = matrix.tocsr()
        if matrix.format == "dia":
            if (abs(matrix.offsets.astype(float)) > max(matrix.shape)).any():
                raise ValueError("a diagonal lies outside it")
            matrix = dia_array((matrix.data, matrix.offsets), shape=matrix.shape)
        if hasattr(matrix, "indptr"):
            # scipy's own check passes over this if the last pointer is 0.
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
                raise ValueError("indptr must not decrease")
            matrix = copy(matrix)
            matrix.check_format(full_check=True)
        entries = matrix.tocoo()
        return coo_array((entries.data, entries.coords), shape=entries.shape)
    except (ValueError, TypeError, IndexError, OverflowError, ZeroDivisionError) as error:
        raise InputError(f"the sparse matrix is malformed ({error}); build it again") from None
