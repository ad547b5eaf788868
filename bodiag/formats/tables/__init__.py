"""Tables of trials, in one pass: bytes, cells, each column's role, trials.

`delimited`, `sheets` and `json_records` give a `Table` of cells, and `summaries` drops the rows that are no trials.
`roles` and `weighing` say what each column is for, by the table's entry in `dialects` and the `evidence` of its values.
`shapes` makes each row one trial. `trials` then makes the run, with the help of `columns`, `fields` and `order`.
"""
