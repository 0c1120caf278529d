"""Tables of motifs, and the derivation of one formula.

selection       which motifs a table lists
rows            what a row says without solving anything, and its record for JSON and CSV
solved_columns  the rates, free energies and critical values that are added on request
motif_table     the request, and the table that results
derivation      T_F step by step, for `formula`
"""
