"""Check a bot by playing a few games with it, for `arena check` and for every submission.

Read `report.py` first. It prepares the bot, has `games.py` play a fixed set of games in every seat, and writes the
report. The check stops at the bot's first fault. `remedies.py` then matches the fault's message against common
mistakes, and supplies advice on how to fix it.
"""
