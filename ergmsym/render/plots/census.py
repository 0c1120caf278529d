"""The law of the number of edges, against that of G(n,p)."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.stats import binom

from ergmsym.render.style import panels
from ergmsym.sampling.census import Census


def draw(result: Census, ax: Axes | None) -> Figure:
    figure, (main,) = panels(ax)
    edges = np.arange(len(result.edges_distribution))
    main.bar(edges, result.edges_distribution, color="0.7", label="the model")
    main.plot(edges, binom.pmf(edges, edges[-1], result.measure.p), "k.-", label="$G(n,p)$")
    main.xaxis.set_major_locator(MaxNLocator(integer=True))
    main.set(xlabel="edges", ylabel="probability")
    main.legend()
    return figure
