"""Readers for results files from outside Arena (CSV, JSON or PGN), which `arena rate` turns into ratings.

Read `reading.py` first. It opens a file, chooses a reader, and returns the games as arrays. If a file could be read in
two ways, it is refused with an error that gives the `--columns` value for each. docs/reference/results-files.md
lists what is accepted.

A file's *format* decides how it becomes rows of text cells. `row_file.py` has the base class, and `csv_file.py`,
`json_file.py` and `pgn_file.py` have the formats.

A file's *layout* is the set of columns that it has. A *column role* is what one column means, such as `winner` or
`score_a`, whatever the file calls it. `layouts.py` and `column_names.py` work out both from the header.
`unread_columns.py` checks that no other column could change the result.

Each kind of layout has a reader. `seats.py` reads one row for each player in a game, and `numbered.py` reads one row
for each game of many players. Both use `ranks.py`. `two_sides.py` reads games of two sides, with `outcomes.py`,
`result_cells.py`, `totals.py` and `repeated_games.py`. The readers share `players.py`, `deals.py`, `words.py` and
`left_out.py`.
"""
