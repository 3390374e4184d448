"""Detecting damage to a directory of a bot's files or packages.

A listed directory has the files in a subdirectory (`FILES`), and a listing of their sizes and hashes beside it
(`LISTING`). The listing lies outside the subdirectory, so that a bot which reads all its files does not find it.
"""

import json
import os
from hashlib import file_digest
from pathlib import Path

FILES, LISTING = "files", "listing.json"


def write_listing(folder: Path, with_hashes: bool) -> None:
    """Record the size of each file in a listed directory and, if `with_hashes` is true, its hash.

    Without hashes, only a change of size can be detected, but gigabytes of packages can be checked almost at once.
    """
    files = [path for path in (folder / FILES).rglob("*") if path.is_file() and not path.is_symlink()]
    listed = {
        path.relative_to(folder).as_posix(): (path.stat().st_size, _sha256_of_file(path) if with_hashes else None)
        for path in sorted(files)
        if path.parent.name != "__pycache__"  # Python can do without these files, and may rewrite them.
    }
    (folder / LISTING).write_text(json.dumps(listed))


def is_intact(folder: str | Path) -> bool:
    """Return whether every file in a directory's listing still exists and is unchanged. Added files are ignored."""
    try:
        return all(
            os.path.getsize(path := os.path.join(folder, name)) == size
            and (not digest or _sha256_of_file(path) == digest)
            for name, (size, digest) in json.loads(Path(folder, LISTING).read_bytes()).items()
        )
    except (OSError, ValueError):
        return False


def _sha256_of_file(path: str | Path) -> str:
    with open(path, "rb") as file:
        return file_digest(file, "sha256").hexdigest()
