"""A league: a folder with one SQLite file and a copy of every bot version that played."""
