"""Formulas and exact numbers as users write them, and where they are defined.

reading        from text, Python numbers or sympy; text is never executed
formula        an expression with the restrictions that it had as written, and their proof
shape          signs and monotonicity, for all parameters in a box
parameter_box  that box, and its coordinates
"""
