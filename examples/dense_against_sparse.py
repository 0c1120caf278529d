"""Sample the three failures of the dense edge-triangle model, and the tamed model that has none.

Usage: python examples/dense_against_sparse.py [FOLDER]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np

import ergmsym as es
from ergmsym.render.style import RC

DENSE = es.DenseModel("K3", "beta*x").at(alpha=2)
TAMED = es.Model("K3", "beta*pos(x-1)^(1/3)")


def observe(model, **options):
    """The edge density and the clustering coefficient, over some draws."""
    graphs = es.sample(model, chains=4, draws=20, **options).graphs[::10]
    networks = [graph.to_networkx() for graph in graphs]
    return np.mean([(nx.density(each), nx.transitivity(each)) for each in networks], axis=0)


folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
near, wide = [0.4, 0.8, 1.05, 1.12, 1.3], [0.4, 0.8, 1.05, 1.3, 1.6, 3.2]
weighed, empty, full = (
    np.array([observe(DENSE.at(beta=beta), n=60, start=start) for beta in betas])
    for start, betas in [(None, near), ("empty", wide), ("full", wide)]
)
# A start saves the time that weighing the basins would take.
tamed = np.array(
    [observe(TAMED.at(beta=beta), n=200, p=0.05, start="clique") for beta in (4, 6, 9)]
)
print(f"dense: clustering exceeds density by at most {np.diff(weighed).max():.3f}")
print(f"dense: the density jumps by {np.diff(weighed[:, 0]).max():.2f} between neighbouring β")
print(f"dense: the two starts end up to {(full - empty)[:, 0].max():.2f} apart in density")
print(f"tamed: clustering is {tamed[-1, 1]:.2f} at density {tamed[-1, 0]:.2f}")

with plt.rc_context(RC):
    figure, (jump, lag, clustering) = plt.subplots(1, 3, figsize=(12, 3.8), layout="constrained")
    jump.plot(near, weighed[:, 0], "ko")
    jump.set(title="Dense: the density jumps", xlabel=r"$\beta$", ylabel="edge density")
    lag.plot(wide, empty[:, 0], "^:", label="started empty")
    lag.plot(wide, full[:, 0], "v:", label="started full")
    lag.set(title="Dense: chains keep their start", xlabel=r"$\beta$", ylabel="edge density")
    lag.legend()
    clustering.axline((0, 0), slope=1, color="0.7", label="$G(n,p)$")
    clustering.plot(*weighed.T, "ko", label="dense")
    clustering.plot(*tamed.T, "s-", color="C3", label=r"tamed, $\beta = 4, 6, 9$")
    clustering.set(title="Only the tamed model clusters", xlabel="edge density")
    clustering.set(ylabel="clustering coefficient")
    clustering.legend()
    figure.savefig(folder / "dense_against_sparse.png", dpi=130)
