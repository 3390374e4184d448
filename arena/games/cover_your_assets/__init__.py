"""Cover Your Assets, a card game by Grandpa Beck's Games."""

from arena.games.cover_your_assets.rules import CoverYourAssets

__all__ = ["CoverYourAssets"]
