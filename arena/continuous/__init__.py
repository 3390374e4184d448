"""The continuous ladder that `arena serve --continuous` plays. docs/continuous.md describes it for its users.

Read `ladder.py` first. It waits for its turn at the league, and then runs a `Session`. A session follows the league's
bots with a `Field`, and plays one tournament whose entries grow with each upload. `survey.py` reads how much each bot
has played, `arena/pairing/matchmaker.py` chooses the next table from that, and `plan.py` cuts the tables into heats
for the same runner that plays any other tournament.
"""
