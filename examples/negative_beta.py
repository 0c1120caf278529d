"""Penalise triangles in the dense model until two blocks take over.

This is numerical evidence at one n: no theorem covers these values of β.

Usage: python examples/negative_beta.py [FOLDER]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import ergmsym as es
from ergmsym.render.style import PHASE_COLOURS, RC

N = 50
MODEL = es.DenseModel("K3", "beta*x").at(alpha=-2)

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
betas = [-0.5, -1, -2, -3, -4, -6, -8]
results = [es.sample(MODEL.at(beta=beta), n=N, chains=8) for beta in betas]
print(f"Numerical evidence at n = {N}, not a proof")
for beta, result in zip(betas, results, strict=True):
    doubt = "" if result.converged else ", not converged"
    print(f"β = {beta}: {result.phase}, log Z/n² = {result.log_partition.mean / N**2:.4f}{doubt}")

with plt.rc_context(RC):
    figure, (energy, *draws) = plt.subplots(1, 3, figsize=(12, 4), layout="constrained")
    for phase in ("uniform", "blocks"):
        points = [
            (beta, basin.log_partition.mean / N**2)
            for beta, result in zip(betas, results, strict=True)
            for basin in [each for each in result.basins if each.phase == phase][:1]
        ]
        energy.plot(*zip(*points, strict=True), "o-", color=PHASE_COLOURS[phase], label=phase)
    energy.set(title="Each basin's sampled free energy", xlabel=r"$\beta$", ylabel=r"$\log Z/n^2$")
    energy.legend()
    for k, ax in zip((1, -1), draws, strict=True):
        results[k].plot(ax=ax)
        ax.set_title(rf"$\beta = {betas[k]}$: {results[k].phase}")
    figure.suptitle(f"Numerical evidence at $n = {N}$")
    figure.savefig(folder / "negative_beta.png", dpi=130)
