"""Regions filled up to their traced boundaries, however coarse the mesh between them."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ergmsym.engine.tracer.results import PhaseDiagram

PIXELS = 700
_NEIGHBOURS = ndimage.generate_binary_structure(2, 1)


def nodes_of_pixels(result: PhaseDiagram) -> NDArray[np.intp]:
    """For each pixel, the flat index of a node nearby that no boundary parts it from."""
    walls = boundary_pixels(result)
    owners = np.full(walls.shape, -1, np.intp)
    count = len(result.mesh.piece)
    lines = np.rint(np.linspace(0, PIXELS - 1, count)).astype(int)
    owners[np.ix_(lines, lines)] = np.arange(count**2).reshape(count, count)
    owners[walls] = -1
    for _ in range(2 * PIXELS // count + 2):
        grown = ndimage.grey_dilation(owners, footprint=_NEIGHBOURS)
        owners = np.where((owners < 0) & ~walls, grown, owners)
    nearest = ndimage.distance_transform_edt(
        owners < 0, return_distances=False, return_indices=True
    )
    return np.asarray(owners[tuple(nearest)])


def roomiest(inside: NDArray[np.bool_], least: float) -> tuple[float, float] | None:
    """The place farthest from a region's edge, in fractions, if it has the `least` room."""
    if not inside.any():
        return None
    # Names are wider than they are tall.
    steps = [0.6 / PIXELS, 1 / PIXELS]
    room = np.asarray(ndimage.distance_transform_edt(np.pad(inside, 1), steps))[1:-1, 1:-1]
    if room.max() < least:
        return None
    widest = np.argwhere(room > 0.98 * room.max())
    x, y = widest[len(widest) // 2] / (PIXELS - 1)
    return x, y


def boundary_pixels(result: PhaseDiagram) -> NDArray[np.bool_]:
    """The boundaries, thick enough to reach the frame and to cover any node that is in doubt."""
    walls = np.zeros((PIXELS, PIXELS), bool)
    for boundary in result.boundaries:
        steps = np.arange(len(boundary.points))
        fine = np.arange(0, steps[-1], len(result.mesh.piece) / (3 * PIXELS))
        pixels = (
            np.interp(fine, steps, [axis.fraction(value) * (PIXELS - 1) for value in values])
            for axis, values in zip(result.problem.axes, boundary.points.T, strict=True)
        )
        walls[tuple(np.rint(line).clip(0, PIXELS - 1).astype(int) for line in pixels)] = True
    return ndimage.binary_dilation(walls, np.ones((3, 3), bool))
