"""Tools for the authors of bots and games: check, submit, replay, and play by hand.

The tools are mostly independent. Read `submission.py` first, because it shows how a bot is checked and entered. The
`bot_check` package checks a bot, and the `game_check` package checks a game. `quota.py` limits a competitor's disk
space. `upload.py` sends a bot to a server, `pending.py` checks the uploads that a server has stored, and
`practice_games.py` plays a submitted bot against the house bots.

Several files work with recorded games. `replay.py` is the entry point for `arena replay`. `story.py` describes a game
in words, `turns.py` lists its decisions, and `own_replay.py` finds the replay file of an outside game system.
`seat_record.py` extracts what one seat was sent, and `rerun.py` sends that to a bot again. `verify.py` checks stored
games against the rules.

`play.py` lets a person play at a terminal, and `table_offer.py` decides which bots a person may play against.
`starters.py` writes starter bots, `rulebook.py` writes a game's reference, and `doctor.py` checks the machine.
"""
