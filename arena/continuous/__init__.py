"""The continuous ladder that `arena serve --continuous` plays. docs/reference/server.md describes it for its users.

Read `ladder.py` first. It waits until no other command is using the league, runs a session, and restarts after a
failure. A session, in `session.py`, is a period of play under one set of settings. It plays one tournament, which gains
an entry with each upload. `field.py` tracks which bots should play, and prepares each new one.

`survey.py` reads how much each bot has played. From that, `arena/pairing/matchmaker.py` chooses the next table.
`plan.py` splits the tables into heats for the same runner that plays every other tournament.
"""
