"""Proved bounds, roots and global maxima, by interval arithmetic in Arb.

Three arithmetics bound an expression:
    balls             at a point, or on a narrow box
    intervals         on a wide or unbounded box
    growth            as a variable tends to infinity

Two kinds of statement follow from them:
    ranges            the range and the sign of an expression on a box, cut as `boxes` says
    newton            a root exists, and is alone in a box

The global maximum takes five steps:
    maximization      the problem, and its critical points
    strata            its smooth pieces, and the equations of a maximiser in each
    box_tests         what can be proved about one stratum on one box
    branch_and_bound  the search, which misses no maximiser
    maximum           the winners, told apart and refined; local maxima

An answer is a `number`, which `order` compares with others.
"""
