"""Phase diagrams against differential evolution at each cell, and scans against SCIP.

Targets: a ratio of 100 for a sparse diagram, with no wrong cell, and of 1 for the other rows.
Run it on one core: OMP_NUM_THREADS=1 python benchmarks/phases.py
"""

import numpy as np
import pyscipopt
from scipy.optimize import differential_evolution
from timing import timed

import ergmsym as es

SAMPLED_CELLS = 60
BISECTIONS = 20
# The peers need a box, which holds every optimiser of these models.
BOX = 200
# A solve that is cut short counts for less than it needs, which favours the peer.
SCIP_SECONDS = 0.5

rng = np.random.default_rng(2027)


def logs(first, second, b, triangles, log):
    return first * log(1 + b) + second * log(1 + triangles)


def powers(first, second, b, triangles, log):
    return first * b ** (1 / 2) + second * triangles ** (1 / 3)


FAMILIES = {
    logs: "{}*log(x1) + {}*log(x2)",
    powers: "{}*pos(x1-1)^(1/2) + {}*pos(x2-1)^(1/3)",
}


def objective(h, first, second, a, b, log):
    return h(first, second, b, 3 * b + a**1.5, log) - a / 2 - b


def evolved(h, first, second):
    found = differential_evolution(
        lambda z: -objective(h, first, second, *z, np.log), [(0, BOX)] * 2, rng=rng
    )
    return -found.fun


def diagram(h):
    model = es.Model(["P3", "K3"], FAMILIES[h].format("b1", "b2"))
    vary = {"b1": (0, round(rng.uniform(1, 2), 2)), "b2": (0, round(rng.uniform(4, 6), 2))}
    ours, result = timed(es.phases, model, vary=vary)
    theirs, wrong, missed = 0, 0, 0
    for i, j in rng.integers(200, size=(SAMPLED_CELLS, 2)):
        first, second = result.grid.axes["b1"][i], result.grid.axes["b2"][j]
        seconds, value = timed(evolved, h, first, second)
        proved = es.solve(model.at(b1=first, b2=second))
        theirs += seconds * 200**2 / SAMPLED_CELLS
        wrong += result.grid.phase[i, j] not in [best.phase for best in proved.optimizers]
        wrong += not np.isclose(result.grid.psi[i, j], float(proved.psi), rtol=1e-9)
        missed += not np.isclose(value, float(proved.psi), rtol=1e-6)
    note = f"of {SAMPLED_CELLS} cells, {wrong} wrong; the peer has {missed} wrong"
    return f"200 × 200, {h.__name__}", ours, theirs, note


def dense_diagram(sparse_seconds):
    vary = {"alpha": (0, round(rng.uniform(3, 5), 2)), "beta": (0, round(rng.uniform(2, 4), 2))}
    ours, result = timed(es.phases, es.DenseModel(["K3"], "beta*x"), vary=vary)
    note = f"the peer is the faster sparse diagram; ends at {result.junctions[0].at['alpha'].exact}"
    return "200 × 200, dense triangles", ours, sparse_seconds, note


def scip_phase(h, first, second):
    program = pyscipopt.Model()
    program.hideOutput()
    program.setParam("limits/gap", 1e-6)
    program.setParam("limits/time", SCIP_SECONDS)
    a, b, value = program.addVar(ub=BOX), program.addVar(ub=BOX), program.addVar(lb=None)
    program.addCons(value <= objective(h, first, second, a, b, pyscipopt.log))
    program.setObjective(value, "maximize")
    program.optimize()
    return program.getVal(a) > 1e-4, program.getVal(b) > 1e-4


def bisect(h, first, low, high):
    below = scip_phase(h, first, low)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if scip_phase(h, first, middle) == below else (low, middle)
    return low


def scan(h, first):
    motifs, formula = ["P3", "K3"], FAMILIES[h].format(first, "beta")
    if not first:
        motifs, formula = ["K3"], formula.split(" + ")[1].replace("x2", "x")
    ours, result = timed(es.phases, es.Model(motifs, formula), vary={"beta": (0, 6)}, digits=30)
    found = np.array([float(transition.at["beta"]) for transition in result.transitions])
    # The peer is handed a bracket around each transition.
    cuts = [0, *(found[1:] + found[:-1]) / 2, 6]
    theirs = sum(timed(bisect, h, first, *cuts[k : k + 2])[0] for k in range(len(found)))
    note = f"{len(found)} found, complete: {result.complete}"
    return f"scan of {formula}", ours, theirs, note


def main():
    es.phases(es.Model(["C4"], "beta*log(x)"), vary={"beta": (0, 1)})  # Loads the libraries.
    es.phases(es.DenseModel(["C4"], "x"), vary={"alpha": (0, 1)})
    rows = [diagram(h) for h in FAMILIES]
    rows.append(dense_diagram(min(ours for _, ours, _, _ in rows)))
    rows += [scan(h, first) for h in FAMILIES for first in (0, round(rng.uniform(0.6, 0.9), 2))]
    print(f"{'CPU seconds':56} {'ergmsym':>8} {'peer':>8} {'ratio':>7}")
    for name, ours, theirs, note in rows:
        print(f"{name:56} {ours:8.2f} {theirs:8.2f} {theirs / ours:7.1f}  {note}")


if __name__ == "__main__":
    main()
