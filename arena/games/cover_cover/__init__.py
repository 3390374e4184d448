"""The built-in game Cover-cover, a variant of the card game War. Read `rules.py` first.

`state.py` defines the cards and the attributes of a position, and `rules.py` adds the rules. `knowledge.py` samples the
hidden cards for search bots. `words.py` describes the game in text. `scene.py`, `scene.js` and `scene.css` draw it on a
web page, and `encoding.py` encodes it for PettingZoo.
"""

from arena.games.cover_cover.rules import CoverCover

__all__ = ["CoverCover"]
