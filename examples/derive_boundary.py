"""Derive where the tamed edge-triangle model turns from hub to clique, and map an edge-K3-P3 model.

Usage: python examples/derive_boundary.py [FOLDER]
"""

import sys
from pathlib import Path

import ergmsym as es

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")

# One parameter: every transition, with its exact place and a proof that there is no other.
tamed = es.Model(["K3"], "beta*pos(x-1)^(gamma/3)")
scan = es.phases(tamed.at(gamma=1), vary={"beta": (0, 4)}, digits=30)
print(scan)
scan.plot(folder / "phase-scan.png")

# Two parameters: the boundary as a formula.
(boundary,) = es.phases(tamed, vary={"gamma": (0.5, 1.5), "beta": (0, 5)}, grid=100).boundaries
print(f"\n{boundary.formula.lhs} = {boundary.formula.rhs}\n")

# With two motifs there are four phases, and three of them meet in a point.
model = es.Model(["P3", "K3"], "beta1*log(x1) + beta2*log(x2)")
diagram = es.phases(model, vary={"beta1": (0, 1.4), "beta2": (0, 3.6)})
print(diagram)
diagram.plot(folder / "phase-diagram.png")
