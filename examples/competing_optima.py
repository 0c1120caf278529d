"""Two maxima that almost tie, and the corner at which three upper tails are cheapest.

Usage: python examples/competing_optima.py [FOLDER]
"""

import sys
from pathlib import Path

import ergmsym as es

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")

solution = es.solve(es.Model(["K3"], "1.77*pos(x-1)^(1/3)"), local_maxima=True)
print(solution, end="\n\n")
solution.plot(folder / "landscape.png")

tail = es.tail(["P3", "K3", "C4"], excess=[2, 24, 100])
print(tail)
tail.plot(folder / "tail.png")
