"""A dense solve against a sparse one, on the same seeded motifs, in CPU time."""

import random
from statistics import median

from timing import command_seconds, timed

import ergmsym as es

MOTIFS = {"K3": 2 / 3, "C4": 1 / 2, "P3": 1, "K4": 1 / 2, "petersen": 1 / 5}
DRAWS = 20


def in_python(model):
    return timed(es.solve, model)[0]


def in_shell(*arguments):
    return command_seconds("-m", "ergmsym", "solve", *arguments)


def report(name, dense, sparse):
    first, second = 1000 * median(dense), 1000 * median(sparse)
    print(f"{name:<28}{first:>10.1f}{second:>11.1f}{first / second:>7.2f}")


def main():
    draw = random.Random(7)

    def number(low, high):
        return round(draw.uniform(low, high), 3)

    def dense(motif, h):
        return es.DenseModel(motif, h).at(alpha=number(-1, 4), beta=number(0.1, 3))

    def sparse(motif):
        power = round(MOTIFS[motif] * number(0.3, 0.8), 2)
        return es.Model(motif, f"{number(0.5, 4)}*pos(x-1)^{power}")

    print(f"{'median CPU time':<28}{'dense ms':>10}{'sparse ms':>11}{'ratio':>7}")
    cases = [(motif, "beta*x") for motif in MOTIFS] + [("K3", "beta*x^0.6"), ("K3", "-beta*x")]
    for motif, h in cases:
        times = [(in_python(dense(motif, h)), in_python(sparse(motif))) for _ in range(DRAWS)]
        report(f"{motif}, {h}", *zip(*times, strict=True))
    times = [
        (
            in_shell("K3", "--dense", "-H", "x", "--set", "alpha=2"),
            in_shell("K3", "-H", "2*pos(x-1)^(1/3)"),
        )
        for _ in range(7)
    ]
    report("K3, beta*x, the command", *zip(*times, strict=True))


if __name__ == "__main__":
    main()
