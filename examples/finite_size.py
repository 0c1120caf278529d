"""Watch the limit arrive: one model is uniform, then a hub, and only then the clique of ψ.

Usage: python examples/finite_size.py [FOLDER]
"""

import sys
from pathlib import Path

import ergmsym as es

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
model = es.Model("K3", "beta*pos(x-1)^(1/3)")

print(f"At beta = 2.25, ψ = {es.solve(model.at(beta=2.25), digits=6).psi}")
for p in (0.2, 0.05, 0.01, 1e-4, 1e-12):
    result = es.meanfield(model.at(beta=2.25), p=p)
    print(f"  p = {p:<7g} Ψ/r = {result.value:.5f}  {result.phase}")

print("At beta = 3.5, the best 300 × 300 matrix nears a clique as p falls")
for p in (0.05, 0.02, 0.01):
    full = es.meanfield(model.at(beta=3.5), n=300, p=p, full=True).full
    print(f"  p = {p:<7g} distance {full.distance:.3f} to a clique of {full.clique}")

es.meanfield(model.at(beta=2.25), n=2000, p=0.05).plot(folder / "finite_size.png")
