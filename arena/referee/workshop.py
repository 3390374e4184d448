"""A workshop: the private folder that holds the scratch folders of some bots, and the library that they import."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from arena.referee import scratch
from arena.referee.runtime import make_library


def library_of(workshop: str) -> str:
    return os.path.join(workshop, "library")


@contextmanager
def temporary_workshop() -> Iterator[str]:
    workshop = os.path.realpath(tempfile.mkdtemp(prefix="arena-"))
    try:
        make_library(library_of(workshop))
        yield workshop
    finally:
        scratch.remove(workshop)
