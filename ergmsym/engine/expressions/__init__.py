"""Exact expressions, and the one walk that evaluates them in any arithmetic."""

# `nodes` and `algebra` need each other, and load only in this order.
from ergmsym.engine.expressions import nodes as nodes
