"""The weight of each basin of the measure, from its sampled free energy."""
