"""The HTTP server of `arena serve` and `arena play --browser`. It needs the extra "serve".

Read `app.py` first. It lists the routes and connects the parts. `listening.py` opens the socket and runs the
application. `messages.py` reads requests and builds responses, and `limits.py` holds the limits on size, time and rate.

`live.py` caches the site's pages, and rebuilds them when the league changes. The event loop does not query the league:
it passes each query to a thread of `executor.py`.

A competitor gets a token through `joining.py`. `uploads.py` and `practice.py` queue their uploads and practice games,
and `checkers.py` shares the machine among those jobs. `private.py` reads the data that only a bot's owner may see.

`play.py` has the routes for a person's games against bots, and `browser_game.py` runs one such game. `visitors.py` adds
these routes to the live site, and `local_table.py` serves them without a league. `admin/` has the routes of the
organiser's page.
"""
