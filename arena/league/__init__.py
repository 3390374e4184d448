"""The league on disk: its SQLite database and its copies of bots and games. All of Arena's SQL is in this package.

A league is a directory. `league.sqlite` is the database, `bots/ID/` holds the files of each bot version, `games/` holds
copies of games that came from files, and `uploads/` holds the uploads that wait for a check. `cache/` holds built bots,
and can always be rebuilt.

Read `database.py` first. Its `LeagueDatabase` opens a league, and provides transactions and locks. `schema.py` defines
the SQL tables, and `migration.py` converts the rows of older leagues. Most other modules are plain functions that take
a `LeagueDatabase`, grouped by subject:

- Bots: `bots.py` stores versions, `entering.py` submits them, and `bot_refs.py` resolves a BOT argument.
- People: `competitors.py`, `students.py`, `invitations.py`, `organiser.py`, `uploads.py` and `forgetting.py`.
- Setup: `contest.py`, `rulesets.py`, `tournaments.py` and `rulings.py`.
- Writing games: `results.py` and `rounds.py` for tournaments, and `comparisons.py` and `practice.py` for the others.
- Reading games: `games.py` reads whole games, `deals.py` reads results in bulk, and `logs.py` reads the bots' output.

A deal's row holds the results of all its rotations, so the standings never need to read the games' moves. The column
`circle` of that row is the seating order: one version id for each side.
"""
