"""T_F against listing independent sets, and tables against a plain script, in CPU time.

The streaming rows need nauty's geng on the path, and are left out without it.
"""

import shutil
import subprocess
import sys
from collections import Counter
from statistics import median

import networkx as nx
import plain_table
from sympy.core.cache import clear_cache
from timing import timed

import ergmsym as es
from ergmsym.sparse.limit_density import limit_density

TABLE = [sys.executable, "-m", "ergmsym", "table"]
# A child's peak memory starts from its parent's, so a small interpreter starts the command.
MEASURE = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"
)


def seconds(function, *arguments):
    """The time of one call that finds no earlier result cached."""
    limit_density.cache_clear()
    clear_cache()
    return timed(function, *arguments)[0]


def seconds_and_megabytes(command, lines=b""):
    output = subprocess.check_output([sys.executable, "-c", MEASURE, *command], input=lines)
    return tuple(map(float, output.split()))


def list_sets(graph):
    return Counter(map(len, nx.enumerate_all_cliques(nx.complement(graph))))


def show(job, ours, peer=None):
    against = f"{peer:9.3f} s {peer / ours:7.1f}×" if peer else ""
    print(f"{job:44}{ours:9.4f} s {against}")


def formulas():
    es.formula("petersen")
    cubic = [nx.random_regular_graph(3, 30, seed) for seed in range(100, 105)]
    ours = median(seconds(es.formula, graph) for graph in cubic)
    show("T_F, cubic on 30", ours, median(seconds(list_sets, graph) for graph in cubic))
    for job, graphs in {
        "cubic on 60": [nx.random_regular_graph(3, 60, seed) for seed in range(100, 110)],
        "cycle on 1,000": [nx.cycle_graph(1000)],
        "tree on 1,000": [nx.full_rary_tree(2, 1000), nx.path_graph(1000)],
    }.items():
        show(f"T_F, {job}, slowest of {len(graphs)}", max(seconds(es.formula, g) for g in graphs))


def tables():
    def both(ours, peer):
        return map(median, zip(*[(ours(), peer()) for _ in range(7)], strict=True))

    show(
        "994 rows, in Python",
        *both(
            lambda: seconds(lambda: str(es.table(vertices=7))),
            lambda: seconds(lambda: list(plain_table.rows())),
        ),
    )
    show(
        "994 rows, whole command",
        *both(
            lambda: seconds_and_megabytes([*TABLE, "--vertices", "7"])[0],
            lambda: seconds_and_megabytes([sys.executable, plain_table.__file__])[0],
        ),
    )


def streams():
    geng = shutil.which("geng") or shutil.which("nauty-geng")
    for vertices in ("8", "9") if geng else ():
        lines = subprocess.check_output([geng, "-cq", vertices])
        taken, peak = seconds_and_megabytes([*TABLE, "--from", "-"], lines)
        rows = len(lines.splitlines())
        print(f"{f'{rows:,} rows from a pipe':44}{taken:9.4f} s ", end="")
        print(f"{1e6 * taken / rows:6.0f} µs a row, {peak:.0f} MB")


if __name__ == "__main__":
    print(f"{'':44}{'ergmsym':>11} {'peer':>11} {'ratio':>8}")
    formulas()
    tables()
    streams()
