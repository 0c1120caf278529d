"""Penalise triangles in the dense model until two blocks take over. This is evidence, not proof.

Usage: python negative_beta.py [FOLDER]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import ergmsym as es
from ergmsym.render.style import PHASE_COLOURS, RC

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
model = es.DenseModel("K3", "beta*x").at(alpha=0)
betas = np.linspace(-20, 0, 41).tolist()
constants = [es.meanfield(model.at(beta=beta), blocks=1).value for beta in betas]
optima = [es.meanfield(model.at(beta=beta)) for beta in betas]
last = max(beta for beta, best in zip(betas, optima, strict=True) if best.phase != "uniform")
print(f"Numerical evidence: blocks beat every constant from about beta = {last:g} down")

with plt.rc_context(RC):
    figure, (curves, matrix) = plt.subplots(1, 2, figsize=(9.5, 4), layout="constrained")
    values = [best.value for best in optima]
    curves.plot(betas, values, color=PHASE_COLOURS["blocks"], linewidth=3, label="best blocks")
    curves.plot(betas, constants, "k--", label="best constant")
    curves.set(xlabel=r"$\beta$", ylabel="free energy", title="Numerical evidence, not proof")
    curves.legend()
    optima[0].plot(ax=matrix)
    matrix.set_xlabel(rf"$\beta = {betas[0]:g}$")
    figure.savefig(folder / "negative_beta.png", dpi=130)
