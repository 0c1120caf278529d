"""When a constant density is not optimal: the theory of Lubetzky and Zhao (arXiv:1210.7013).

Let I_p(q) be the relative entropy of an edge of probability q to one of probability p.

Theorem. Let F be Δ-regular, and p ≤ u. The constant u minimises ∫I_p(W) among graphons with
t(F, W) ≥ u^e(F) exactly when (u^Δ, I_p(u)) lies on the convex minorant of y ↦ I_p(y^(1/Δ)).

If it does, the proof is Finner's inequality, t(F, W) ≤ (∫W^Δ)^(e(F)/Δ), followed by Jensen's. If it
does not, the minorant is a chord there, and slivers of vertices that are joined to the rest at the
densities of the chord's ends do better than the constant. The first half carries over to a
non-decreasing h, and the second if its motifs are Δ-regular too. For any other h they give only
a bound and matrices to try.

    minorant   the chord and its two contact points, in floats and in Arb
    tails      the theorem itself, for `tail --p`
    finner     the first half for a model: an upper bound on its free energy
    witness    the second half for a model: a block matrix that beats every constant

The case that needs no computation, β·x^γ with γ·e(F) ≥ Δ, is a row of `dense.symmetry`.
"""
