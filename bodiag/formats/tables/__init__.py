"""Tables of trials, in one pass: bytes, cells, each column's role, trials.

`delimited` and `json_records` give a `Table` of cells. `roles` says what each column is for, by the table's entry in
`dialects`. `trials` then makes the run, with the help of `columns` and `order`.
"""
