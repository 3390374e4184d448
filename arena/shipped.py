"""The location of the files that ship with Arena's code: house bots, kits, examples and rules pages."""

from pathlib import Path

HOUSE_BOTS = ("random", "greedy", "tactician", "search")

_ARENA_PACKAGE_DIRECTORY = Path(__file__).resolve().parent


def shipped(path: str) -> Path:
    """Return the location of a file or directory that ships with Arena, given its path in the repository."""
    packed = _ARENA_PACKAGE_DIRECTORY / "_shipped"
    return (packed if packed.is_dir() else _ARENA_PACKAGE_DIRECTORY.parent) / path


def plays_at_random(house_bot: str, game: str) -> bool:
    """Return whether a house bot plays this game at random, although its name suggests a strategy."""
    return house_bot in ("greedy", "tactician") and game != "cover-your-assets"
