"""Seeded fuzzing of every reader of outside data. Each must return a result, or raise its own clear error.

Read `cases.py` first. It defines a `Reader`, which is a valid sample with a function that reads it, and it mutates the
samples. The readers are in `data_readers.py` (files and bots' messages), `external_games.py` (referees and Kaggle) and
`routes.py` (the HTTP server).

`python -m scripts.fuzz` runs each reader in its own process, with limits on time and memory. The tests run a few cases
of each reader, without those limits.
"""

from scripts.fuzz.data_readers import DATA_READERS
from scripts.fuzz.external_games import EXTERNAL_GAME_READERS
from scripts.fuzz.routes import ROUTE_READERS

READERS = DATA_READERS | EXTERNAL_GAME_READERS | ROUTE_READERS
