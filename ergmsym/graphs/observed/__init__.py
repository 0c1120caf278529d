"""What is measured on one large graph.

typical_structure  how near it is to the class 𝒢(a, b, ε) of Cook and Dembo
decomposition      its split into cuts and a residual, after Cook, Dembo and Pham
cut_norms          the B and B* norms in which that split is measured
clique_and_hub     the search for its clique and its hub, which both of the first two use
motif_counts       x = t(F, G)/p^e(F), without making a sparse graph dense
"""
