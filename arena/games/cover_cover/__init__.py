"""Cover-cover, a kind of War."""

from arena.games.cover_cover.rules import CoverCover

__all__ = ["CoverCover"]
