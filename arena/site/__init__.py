"""A league's web pages, which `arena publish` writes to a directory and `arena serve` serves.

Read `pages.py` first. Its `Site` is a snapshot of a league that lists the site's paths and renders the page at each.
`ruleset_page.py` computes what the pages show for one ruleset, once for each snapshot. `rendering.py` sets up the Jinja
templates in `templates/`, and the scripts and styles in `assets/`.

A *published* site is a fixed set of files. `publish.py` creates them, and `directory.py` writes them safely. It has
replays only of the games that `featured.py` chooses. A *live* site renders any page on request, and also has those of
`live_pages.py` and `play_pages.py`.

Most other modules prepare the data for one part of a page, such as `replay.py`, `charts.py` and `bracket.py`.
Competitors choose their bots' names, so paths are made of ids, and `wording.py` makes names safe to show.
"""
