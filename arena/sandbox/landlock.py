"""Which files a process may touch. See landlock(7)."""

import os
import stat
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path

from arena.sandbox.kernel import LANDLOCK_READ, add_landlock_rule, call

_CREATE_RULESET = 444
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _MAKE_CHAR, _MAKE_BLOCK, _TRUNCATE = 1, 2, 4, 8, 1 << 6, 1 << 11, 1 << 14
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE  # The kernel refuses other rights on what is no folder.
_REMOVE_FILE, _MAKE_FILE = 1 << 5, 1 << 8
_BY_NAME = _READ_FILE | _WRITE_FILE | _TRUNCATE | _REMOVE_FILE | _MAKE_FILE
RENAMES_ABI, SIGNALS_ABI = 2, 6  # From these on, a file can move to another folder; signals stay in the sandbox.
_RIGHTS_IN_ABI = {1: 13, 2: 14, 3: 15, 4: 15}  # How many file rights each ABI knows; from 5 on, 16.
Paths = Sequence[str]


@cache
def abi() -> int:
    try:
        return call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def lacking() -> str | None:
    return None if abi() else "this kernel has no Landlock (Linux 5.13 or later, with it switched on)"


@contextmanager
def ruleset(
    runtime: Paths, own: Paths, hidden: Paths, writable: Paths, unlisted: Paths, network: bool
) -> Iterator[int]:
    """Yield a descriptor with which one child restricts itself. It may use files in `unlisted` folders only by name."""
    everything = (1 << _RIGHTS_IN_ABI.get(abi(), 16)) - 1
    # TCP (ABI 4), and signals and abstract sockets (ABI 6), are denied here too, in case seccomp is missing.
    handled = struct.pack("QQQ", everything, 3 * (abi() >= 4 and not network), 3 * (abi() >= SIGNALS_ABI))
    rules = call("syscall", _CREATE_RULESET, handled, len(handled), 0)

    def allow(path: str, rights: int) -> None:
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            descriptor = os.open(path, os.O_PATH | os.O_CLOEXEC)
            try:
                if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
                    rights &= _OF_FILES
                add_landlock_rule(rules, descriptor, rights & everything)
            finally:
                os.close(descriptor)

    try:
        for path, rights in _runtime_rules(tuple(runtime), tuple(hidden)):
            allow(path, rights)
        for path in own:
            allow(path, LANDLOCK_READ)
        for path in (*writable, os.devnull):
            allow(path, everything & ~(_MAKE_CHAR | _MAKE_BLOCK))
        for path in unlisted:
            allow(path, _BY_NAME)
        yield rules
    finally:
        os.close(rules)


@lru_cache(maxsize=16)
def _runtime_rules(runtime: tuple[str, ...], hidden: tuple[str, ...]) -> list[tuple[str, int]]:
    secrets = {Path(path).resolve() for path in hidden}
    roots = {Path(path).resolve() for path in runtime if os.path.exists(path)}
    return [rule for root in sorted(roots) for rule in _around(root, secrets)]


def _around(root: Path, secrets: set[Path]) -> Iterator[tuple[str, int]]:
    """Yield rules for all of `root` but its secrets. Landlock can only allow, so this goes entry by entry."""
    if root in secrets:
        return
    if not any(secret.is_relative_to(root) for secret in secrets):
        yield str(root), LANDLOCK_READ
        return
    yield str(root), _READ_DIR  # Imports list the folder.
    for child in root.iterdir():
        if not child.is_symlink():
            yield from _around(child, secrets)
