"""A reader under test, and the mutated inputs that it is given."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from arena.errors import BadInputError

_CASES_PER_LARGE_CASE = 20
_TRICKY_FRAGMENTS = [
    *(b"\0", b"\xff\xff\xff\xff", b"\xef\xbb\xbf", b"\n", b'"', b"'", b",", b";", b"=", b"[", b"{", b"-1", b"1e999"),
    *(b"nan", b"9" * 30, b"true", b"[[]]", b"{a=1}", b"07:00:00", b"../", b"\\u0000", b".py", b"\xc2\xb2", b"~x"),
    *(b" ", b"_1", b"-", b"(1)", b"\\ud800", b"NaN", b"null", b"\x1b[2J", b"/"),
]


class Reader(NamedTuple):
    """A valid input, and the function that reads it. The function may write to the current directory."""

    sample: bytes
    read: Callable[..., object]  # Its last argument is the input. With a `resource`, that is its first argument.
    errors: tuple[type[Exception], ...] = (BadInputError,)  # The exceptions with which it may refuse an input.
    resource: Callable[[], AbstractContextManager[object]] | None = None  # Something that all cases share.
    cost: int = 1  # A slow reader gets this many times fewer cases.

    @contextmanager
    def opened(self) -> Iterator[Callable[[bytes], bool]]:
        """Set up the reader's resource. Yield a function that reads one input, and returns whether it was refused."""
        with self.resource() if self.resource else nullcontext() as resource:
            read = partial(self.read, resource) if self.resource else self.read

            def is_refused(data: bytes) -> bool:
                try:
                    read(data)
                except self.errors as error:
                    assert str(error) and "Traceback" not in str(error), error
                    return True
                return False

            yield is_refused


def save_file(name: str, data: bytes) -> Path:
    """Write a file in the current directory, and return its path."""
    Path(name).write_bytes(data)
    return Path(name)


def mutants(sample: bytes, cases: int, seed: int, large_bytes: int) -> Iterator[bytes]:
    """Yield copies of a sample, each with a few random edits.

    Every twentieth copy repeats a fragment up to `large_bytes`, which reveals quadratic and recursive code.
    """
    rng = Random(seed)
    for case in range(1, cases + 1):
        data = bytearray(sample)
        for edit in range(rng.choice([1, 1, 1, 2, 4])):
            start = rng.randrange(len(data) + 1)
            excerpt = sample[rng.randrange(len(sample)) :][: rng.randint(1, 24)]
            fragment = rng.choice([rng.choice(_TRICKY_FRAGMENTS), rng.randbytes(1), b"", excerpt])
            end = start + rng.choice([0, 1, len(fragment), 8])
            is_large = fragment and edit == 0 and case % _CASES_PER_LARGE_CASE == 0
            data[start:end] = fragment * (large_bytes // len(fragment) if is_large else 1)
        yield bytes(data)
