"""Mean field at finite p: the best matrix Q of edge probabilities, in floats.

The problems:

    mean_field      `meanfield`: the variational formula of Chatterjee and Dembo, over block models
    constrained     the same in an event: `--given`, by the method of multipliers
    finite_tail     `tail --p`: the least entropy in a tail
    full_matrix     `--full`: every entry of Q free, by the equation of Eldan and Gross
    convex_ascent   `--convex`: a second ascent, in cvxpy
    phases          mean field as a problem for the tracer
    continuation    its optima, followed to nearby parameters in large batches

The block optimiser, which serves the first three:

    multistart      many ascents, a block more at a time, with their ends merged
    starts          where they begin
    newton_ascent   one ascent: a damped Newton method
    ridges          that ascent where h has kinks
    whole_sizes     the best numbers of vertices for the blocks
    surplus         constraints as smooth functions of log x
    level_sets      that ascent under equality constraints, for `entropy`
    gain            h as a function of log x, with its derivatives and its kinks smoothed
    monomials       the cost, the motif densities and the value of a block model
    blocks          block models themselves
    roles           the names of their blocks and phases

`concave` puts h in a form that cvxpy accepts. The upper bound that goes with `meanfield` is
proved in `dense.lubetzky_zhao.finner`. Nothing here is proved but `variance_bound`, a bound over
all graphons that the sparse and the dense limits share. A `witness` is a block model that either
limit has proved to beat every constant, and a `solution` is the answer that the two have in common.
"""
