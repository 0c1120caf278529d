"""One module a kind of result, whose `draw` makes its picture."""
