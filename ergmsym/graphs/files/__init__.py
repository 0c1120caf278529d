"""Reading and writing graph files. A file gives the graph it holds or an error, never a guess.

read_write  `read_graph`, `write_graph` and `as_graph`, which choose a format by the file's name
formats     the formats with a fixed grammar: GraphML, GML, graph6, Matrix Market, numpy

Any other file is text that a person or a spreadsheet wrote, and its meaning must be inferred:

table       from text to a table of cells, and its header
matrices    whether the table is an adjacency matrix, and its graph
edge_lists  otherwise, the graph of its rows
columns     which columns of an edge list hold the ends and the weight
"""
