"""The weight of every part of the measure, from states that overlap.

weighing     which ladders are run, and for how long; start here
jobs         one ladder, and the sweeps that it is to have next
reweighting  what it returns: draws that can be weighted for any nearby measure
basins       the parts into which those draws fall
leads        where to look, on the advice of mean field
plans        which leads get windows, and which get a scout
windows      the ladder that holds each count at a row of values, and cools to ν
guide        a first guess at the law of a count, from which windows start
patterns     graphs of two blocks, whose exact weights bound log Z from below
scouts       short runs that find where chains come to rest
softening    a soft window in place of a wall or a kink, and the bridge back
paths        the ladder from a block model to a scout's basin
quadrature   long paths, which are integrated
teams        how many replicas a ladder has, and how processes share them
ladder       replica exchange among states; knows nothing of graphs
mbar         the estimator that joins the states; knows nothing of graphs
"""
