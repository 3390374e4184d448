"""The routes of the organiser's page.

Read `routes.py` first. It checks the organiser's token and dispatches each request. `overview.py` reads the data that
the page shows, `actions.py` makes the changes that it offers, and `finals.py` plays a final.

Whoever has the token can decide the contest, but must not be able to run code with more rights than an upload has. So
nothing here changes the game, a grant or the sandbox, or hands over a bot that has a grant.
"""
