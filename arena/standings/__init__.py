"""Standings, rating history and lists of games as plain data, from a league or from a file of results.

Read `table.py` first. It defines `Standings` and its rows, which are what this package produces. Throughout the
package, a *player* is the number that stands for one version of a bot in the arrays of results.

A league's standings take five steps. `selection.py` chooses the tournaments. `tally.py` reads their rated games into
arrays. `rated.py` fits the ratings with `arena.ratings`. `compute.py` builds the rows, and `ranking.py` puts them in
order. `overall.py` runs the last four steps and adds the final, so most callers start there. `results_file.py` does the
same job for `arena rate`.

Any step may attach a note to the standings. `notes.py` lists the kinds of notes, shows the three most important, and
moves the rest to the details. Most notes are worded in `tournament_notes.py`, `game_notes.py` and `rating_notes.py`.

`grade_sheet.py` turns standings into grades for a class. `audit.py` looks for collusion and copied bots. `history.py`
and `change.py` show how ratings have moved. `games.py` lists single games.
"""
