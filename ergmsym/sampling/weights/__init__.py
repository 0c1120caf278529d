"""The modes of the measure, and the share of each.

modes        finds them, by burning in from each start
integration  estimates the free energy of one, by thermodynamic integration
weighing     decides which modes to add, and how sharply to estimate each
"""
