"""Where the files that ship beside the code are: house bots, kits, examples and rules pages."""

from pathlib import Path

HOUSE_BOTS = ("random", "greedy", "tactician", "search")

_PACKAGE = Path(__file__).resolve().parent


def shipped(path: str) -> Path:
    """A file or folder, named by its path in the repository."""
    packed = _PACKAGE / "_shipped"
    return (packed if packed.is_dir() else _PACKAGE.parent) / path


def plays_at_random(house_bot: str, game: str) -> bool:
    """Return whether a house bot plays a game at random although its name suggests a strategy."""
    return house_bot in ("greedy", "tactician") and game != "cover-your-assets"
