"""A listed folder: a bot's files or packages in `FILES`, and a list of them, by which damage is noticed.

The list lies beside the files, where a bot that reads all of its folder does not meet it.
"""

import json
import os
from hashlib import file_digest
from pathlib import Path

FILES, LISTING = "files", "listing.json"


def write_listing(folder: Path, with_hashes: bool) -> None:
    """Without hashes only a change of size shows, but gigabytes of packages are checked in a moment."""
    files = [path for path in (folder / FILES).rglob("*") if path.is_file() and not path.is_symlink()]
    listed = {
        path.relative_to(folder).as_posix(): (path.stat().st_size, _hash(path) if with_hashes else None)
        for path in sorted(files)
        if path.parent.name != "__pycache__"  # Python makes do without, or writes them anew.
    }
    (folder / LISTING).write_text(json.dumps(listed))


def is_intact(folder: str | Path) -> bool:
    """Files that were added do not count."""
    try:
        return all(
            os.path.getsize(path := os.path.join(folder, name)) == size and (not digest or _hash(path) == digest)
            for name, (size, digest) in json.loads(Path(folder, LISTING).read_bytes()).items()
        )
    except (OSError, ValueError):
        return False


def _hash(path: str | Path) -> str:
    with open(path, "rb") as file:
        return file_digest(file, "sha256").hexdigest()
