"""Where the files that ship beside the code are: house bots, kits, examples and rules pages."""

from pathlib import Path

HOUSE_BOTS = ("random", "greedy", "tactician", "search")

_PACKAGE = Path(__file__).resolve().parent


def shipped(path: str) -> Path:
    """A file or folder, named by its path in the repository."""
    packed = _PACKAGE / "_shipped"
    return (packed if packed.is_dir() else _PACKAGE.parent) / path
