"""Writing to disk so that a crash or a power cut leaves nothing half made."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Where to make the file or folder that then appears at `path`, whole or not at all.

    If two processes make one folder at once, the first to finish wins.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="draft-", dir=path.parent) as drafts:
        yield (draft := Path(drafts, path.name))
        make_durable(Path(drafts))
        try:
            draft.rename(path)
        except OSError:
            if not path.exists():
                raise


def make_durable(folder: Path) -> None:
    """Have a tree on disk, so that a power cut cannot leave its files empty."""
    for parent, _, names in os.walk(folder):
        for path in (parent, *(os.path.join(parent, name) for name in names)):
            if not os.path.islink(path) and (os.path.isfile(path) or os.path.isdir(path)):
                descriptor = os.open(path, os.O_RDONLY)
                os.fsync(descriptor)
                os.close(descriptor)
