"""The routes behind the organiser's page. `routes.py` checks the token, and leads to what the page shows and does.

Whoever has this token can decide the contest, but cannot make the server run code with more rights than an upload.
So nothing here changes the game, a grant or the sandbox, or hands over a bot that has a grant.
"""
