"""The Landlock rules that limit which files a process may use. See landlock(7)."""

import os
import stat
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path

from arena.sandbox.kernel import LANDLOCK_READ, add_landlock_rule, call

_SYSCALL_LANDLOCK_CREATE_RULESET = 444
_RIGHT_EXECUTE, _RIGHT_WRITE_FILE, _RIGHT_READ_FILE, _RIGHT_READ_DIR = 1, 2, 4, 8
_RIGHT_MAKE_CHAR_DEVICE, _RIGHT_MAKE_BLOCK_DEVICE, _RIGHT_TRUNCATE = 1 << 6, 1 << 11, 1 << 14
# The kernel rejects any other right on a path that is not a directory.
_RIGHTS_VALID_ON_FILES = _RIGHT_EXECUTE | _RIGHT_WRITE_FILE | _RIGHT_READ_FILE | _RIGHT_TRUNCATE
_RIGHT_REMOVE_FILE, _RIGHT_MAKE_FILE = 1 << 5, 1 << 8
_RIGHTS_TO_USE_FILES_WITHOUT_LISTING = (
    _RIGHT_READ_FILE | _RIGHT_WRITE_FILE | _RIGHT_TRUNCATE | _RIGHT_REMOVE_FILE | _RIGHT_MAKE_FILE
)
# The first ABI versions that let a file move to another directory, and that keep signals inside the sandbox.
RENAMES_ABI, SIGNALS_ABI = 2, 6
_RIGHT_COUNT_BY_ABI_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}  # Version 5 and later have 16 rights.
Paths = Sequence[str]


@cache
def abi() -> int:
    """Return the kernel's Landlock ABI version, or 0 if it has no Landlock."""
    try:
        return call("syscall", _SYSCALL_LANDLOCK_CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def unavailable_reason() -> str | None:
    """Return the reason why Landlock cannot be used on this machine, or None if it can."""
    return None if abi() else "this kernel has no Landlock (Linux 5.13 or later, with it switched on)"


@contextmanager
def ruleset(
    runtime: Paths, own: Paths, hidden: Paths, writable: Paths, unlisted: Paths, network: bool
) -> Iterator[int]:
    """Build a Landlock ruleset, and yield the descriptor with which one child process restricts itself.

    The child may read `own`, and `runtime` except for `hidden`. It may write to `writable`. In the `unlisted`
    directories it may use files by name, but may not list them.
    """
    everything = (1 << _RIGHT_COUNT_BY_ABI_VERSION.get(abi(), 16)) - 1
    # TCP (ABI 4), and signals and abstract sockets (ABI 6), are denied here too, in case seccomp is missing.
    handled = struct.pack("QQQ", everything, 3 * (abi() >= 4 and not network), 3 * (abi() >= SIGNALS_ABI))
    rules = call("syscall", _SYSCALL_LANDLOCK_CREATE_RULESET, handled, len(handled), 0)

    def allow(path: str, rights: int) -> None:
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            descriptor = os.open(path, os.O_PATH | os.O_CLOEXEC)
            try:
                if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
                    rights &= _RIGHTS_VALID_ON_FILES
                add_landlock_rule(rules, descriptor, rights & everything)
            finally:
                os.close(descriptor)

    try:
        for path, rights in _read_rules_for_runtime_paths(tuple(runtime), tuple(hidden)):
            allow(path, rights)
        for path in own:
            allow(path, LANDLOCK_READ)
        for path in (*writable, os.devnull):
            allow(path, everything & ~(_RIGHT_MAKE_CHAR_DEVICE | _RIGHT_MAKE_BLOCK_DEVICE))
        for path in unlisted:
            allow(path, _RIGHTS_TO_USE_FILES_WITHOUT_LISTING)
        yield rules
    finally:
        os.close(rules)


@lru_cache(maxsize=16)
def _read_rules_for_runtime_paths(runtime: tuple[str, ...], hidden: tuple[str, ...]) -> list[tuple[str, int]]:
    secrets = {Path(path).resolve() for path in hidden}
    roots = {Path(path).resolve() for path in runtime if os.path.exists(path)}
    return [rule for root in sorted(roots) for rule in _read_rules_excluding_secrets(root, secrets)]


def _read_rules_excluding_secrets(root: Path, secrets: set[Path]) -> Iterator[tuple[str, int]]:
    """Yield rules that allow reading everything under `root` except the secret paths.

    Landlock has no rules that deny, so a directory that contains a secret is allowed entry by entry.
    """
    if root in secrets:
        return
    if not any(secret.is_relative_to(root) for secret in secrets):
        yield str(root), LANDLOCK_READ
        return
    yield str(root), _RIGHT_READ_DIR  # Python's imports need to list the directory.
    for child in root.iterdir():
        if not child.is_symlink():
            yield from _read_rules_excluding_secrets(child, secrets)
