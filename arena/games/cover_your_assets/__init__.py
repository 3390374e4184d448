"""The built-in game Cover Your Assets, a card game by Grandpa Beck's Games. Read `rules.py` first.

`cards.py` defines the cards, and packs a hand into one integer. `catalogue.py` lists every action, and has the lookup
tables that make the legal ones quick to find. Search bots import both modules. `state.py` declares the attributes of a
position, `rules.py` adds the rules, and `settings.py` declares the options.

`fallback.py` plays for a bot that has failed. `knowledge.py` samples the hidden cards for search bots. `position.py`
builds a game from a hand-written view, for unit tests of bots. `words.py` describes the game in text. `scene.py`,
`scene.js` and `scene.css` draw it on a web page, and `encoding.py` encodes it for PettingZoo.
"""

from arena.games.cover_your_assets.rules import CoverYourAssets

__all__ = ["CoverYourAssets"]
