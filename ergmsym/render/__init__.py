"""Results as text, HTML, tables and pictures.

A result's `view` names its module here. The module's `describe(result)` lays the result out, its
`draw(result, ax)` makes the picture if there is one, and a `text(result)` replaces the usual plain
text. Printing must stay light, so a function that draws imports what only drawing needs.

    document    the blocks that `describe` yields, as text and as HTML
    style       the colours and panels of every picture, and saving one
    frames      the parts of a result as pandas DataFrames
    subject     the model, tail or graph that opens a result, and the motifs in it
    statement   the same as data, for the JSON

    solution, tail, closed_form, bounds, formula       the sparse limit
    planting, rays                                     what they plant, and its picture
    lower_tail, lower_tail_scan, antiferro_solution    the speed n²p; `witness` draws their blocks
    dense_solution, meanfield, finite_tail             fixed p
    graphon_solution                                   what those two solutions share
    entropy, entropy_map                               fixed densities
    phase_scan, phase_diagram, phase_parts             one parameter, two, and what they share
    sample, sampled_tail, census                       finite n
    fit, structure, decomposition                      an observed graph
    table, table_columns, table_latex                  tables of motifs
    certificate                                        the verdict of `check`
"""
