"""Draw a first-order jump, a model with broken symmetry, and the broken region of a tail.

Usage: python examples/dense_models.py [FOLDER]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import ergmsym as es
from ergmsym.render.style import RC

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
results = [
    es.solve(es.DenseModel("K3", "beta*x").at(alpha=2, beta=1.05)),
    es.solve(es.DenseModel("K3", "beta*x^0.6").at(alpha=3, beta=1.5)),
    es.tail("K3", p=0.05),
]
with plt.rc_context(RC):
    figure, panels = plt.subplots(1, 3, figsize=(12, 4), layout="constrained")
    for result, ax in zip(results, panels, strict=True):
        result.plot(ax=ax)
    figure.savefig(folder / "dense_models.png", dpi=130)
