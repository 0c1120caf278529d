"""The clique–hub matrix nearest to a given one, by local search."""

import numpy as np

from ergmsym.variational.entropy import Array

_REST, _CLIQUE, _HUB = range(3)
# The pairs of roles whose density is 1 rather than p.
_PLANTED = np.array([[0, 0, 1], [0, 1, 1], [1, 1, 0]], dtype=np.float64)


def nearest_clique_hub(matrix: Array, p: float) -> tuple[float, int, int]:
    """The Frobenius distance off the diagonal, and the sizes of that clique and hub.

    A clique–hub is 1 inside the clique and between the hub and all else, and p elsewhere. The
    search is local, so the distance is an upper bound on the least one.
    """
    # Planting a pair lowers the squared distance by (1 − p) times this.
    saving = 2 * matrix - (1 + p)
    np.fill_diagonal(saving, 0)
    hub = saving.sum(axis=1) > 0
    heavy = ((saving > 0) & ~hub).sum(axis=1) * ~hub
    starts = [np.where(hub, _HUB, _REST), np.where(heavy > heavy.max() / 2, _CLIQUE, hub * _HUB)]
    starts.append(np.where((saving > 0).any(axis=1), _CLIQUE, _REST))
    roles = max((_improved(saving, start) for start in starts), key=lambda found: found[0])[1]
    error = matrix - np.where(_PLANTED > 0, 1, p)[np.ix_(roles, roles)]
    np.fill_diagonal(error, 0)
    clique = int((roles == _CLIQUE).sum())
    return float(np.linalg.norm(error)), clique * (clique > 1), int((roles == _HUB).sum())


def _improved(saving: Array, roles: np.ndarray) -> tuple[float, np.ndarray]:
    """Give one vertex at a time a better role; return the total saving and the roles."""
    vertices = np.arange(len(roles))
    worth = saving @ _PLANTED[roles]
    while True:
        gains = worth - worth[vertices, roles][:, None]
        vertex, role = np.unravel_index(gains.argmax(), gains.shape)
        if gains[vertex, role] < 1e-9:
            return float(worth[vertices, roles].sum()), roles
        worth += np.outer(saving[vertex], _PLANTED[role] - _PLANTED[roles[vertex]])
        roles[vertex] = role
