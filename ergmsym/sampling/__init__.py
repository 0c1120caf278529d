"""The measure at finite n, by Markov chains and by enumeration.

sampler   the stages of `sample`; start here
result    what `sample` returns
draws     the draws from each mode, and the verdict on their convergence
census    the exact sum over all graphs, for n ≤ 8
chains/   Markov chains that explore one mode
weights/  the search for the modes, and their shares of the measure
"""
