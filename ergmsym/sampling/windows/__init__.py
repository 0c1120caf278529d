"""The weight of every part of the measure, from states that overlap.

weighing     which ladders are run, and for how long; start here
jobs         one ladder, and the sweeps that it is to have next
reweighting  what it returns: draws that can be weighted for any nearby measure
basins       the parts into which those draws fall
plans        where to look, on the advice of mean field
scouts       short runs that find where chains come to rest
softening    a soft window in place of a wall or a kink, and the bridge back
routes       the two kinds of ladder: windows from G(n,p), and a path from a block model
ladder       replica exchange along a row of states; knows nothing of graphs
mbar         the estimator that joins the states; knows nothing of graphs
"""
