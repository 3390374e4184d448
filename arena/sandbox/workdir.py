"""A workshop: the private folder that holds the scratch folders of some bots, and the library that they import."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from arena.sandbox import scratch
from arena.sandbox.runtime import make_library


def library_of(workdir: str) -> str:
    return os.path.join(workdir, "library")


@contextmanager
def temporary_workshop() -> Iterator[str]:
    workdir = os.path.realpath(tempfile.mkdtemp(prefix="arena-"))
    try:
        make_library(library_of(workdir))
        yield workdir
    finally:
        scratch.remove(workdir)
