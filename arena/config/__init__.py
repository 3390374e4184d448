"""The settings of a contest or a tournament: how each is declared, parsed and validated.

Read `settings.py` first. It declares each setting once, as a `Setting` from `declaration.py`. That one declaration
gives the setting's flag, its key in a tournament file, its Python keyword, its help text and its parser.

`reading.py` reads the flags or keywords of one command, and its tournament file, into `Settings`. The parsers of single
values are in `values.py`, `moments.py` (dates with times) and `per_bot.py` (grants, params and anchors). This package
stores nothing: `arena.contest` combines a command's settings with the stored ones.
"""
