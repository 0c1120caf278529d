"""Maximum likelihood for an observed graph.

fitting            the stages of `fit`; start here
family             the weight of a graph, as a function of the parameters
existence          reasons, known beforehand, why there is no estimate
block_graphs       mean field's stand-ins for the basins that no run has seen
pseudolikelihood   where the search starts
surface            the likelihood from one set of weighted draws, or from the census
search             where to draw next, until the maximum lies within reach of the draws
scan               the highest of several maxima, where the log-likelihood is not concave
ascent             Fisher scoring, for the likelihood and the pseudolikelihood alike
intervals          standard errors, and intervals from the profile likelihood
local              the estimate that ignores other basins, as chains with local moves do
goodness           the observed graph against graphs from the fitted model
"""
