"""The classical and the tamed edge-triangle model, fitted to two networks.

The classical model is degenerate on both. It matches the triangles only on average, through rare
graphs that are nearly complete, and its typical graph has too few. The tamed model matches them in
its typical graph, and has the higher likelihood. But it puts them all in one clique, and has no
vertex with as many ties as the networks' leaders.

Both networks ship with networkx. They are from W. W. Zachary, Journal of Anthropological Research
33 (1977), and D. E. Knuth, The Stanford GraphBase (1993).

Usage: python examples/fit_networks.py [FOLDER [NETWORK]]

NETWORK is `karate` or `les-miserables`. By default both are fitted, which takes under a minute.
"""

import sys
from pathlib import Path

import networkx as nx

import ergmsym as es

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
tamed = es.Model("K3", "beta*pos(x-1)^(1/3)")
networks = {"karate": nx.karate_club_graph(), "les-miserables": nx.les_miserables_graph()}

for name in sys.argv[2:] or networks:
    graph = networks[name]
    fits = {"classical": es.fit(graph, terms="edges + triangle"), "tamed": es.fit(graph, tamed)}
    print(f"{name}: G(n,p) has AIC {fits['tamed'].erdos_renyi.aic:.0f}")
    for kind, found in fits.items():
        estimates = ", ".join(f"{k} = {each.estimate:.3g}" for k, each in found.parameters.items())
        print(f"  {kind}: {estimates}; AIC {found.aic:.0f}" + "; degenerate" * found.degenerate)
        goodness = found.goodness
        for topic in "statistics", "degrees", "shared_partners", "distances":
            missed = [row.of for row in getattr(goodness, topic) if row.p_value < 0.05]
            print(f"    {topic.replace('_', ' ')} that do not fit: {missed or 'none'}")
    if name == "karate":
        fits["classical"].plot(folder / "fit_karate.png")
