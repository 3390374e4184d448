"""Compiling rules about system calls into a seccomp filter. See seccomp(2)."""

import ctypes
import errno
import os
import struct
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from arena.sandbox import kernel
from arena.sandbox.syscalls import ARCHITECTURES, NUMBERS

ALLOW = 0x7FFF0000
PRETEND = 0x00050000  # Do nothing, and report success.
REFUSE = PRETEND | errno.EPERM
UNKNOWN = PRETEND | errno.ENOSYS  # Libraries then fall back on an older call.
UNSUPPORTED = PRETEND | errno.EOPNOTSUPP  # As from a file system that lacks the feature.
NOTIFY = 0x7FC00000  # Another process answers the call.
_KILL = 0x80000000
_LOAD, _AND, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
OWN_PID = -1  # As a value: the confined process's id, which is filled in once it is known.


class Argument(NamedTuple):
    """A condition on the low 32 bits of one argument. Use it only where the kernel reads no more than those."""

    place: int
    value: int
    mask: int = 0xFFFFFFFF


class Rule(NamedTuple):
    """The verdict for some calls, if all the conditions hold. The first rule that matches counts."""

    calls: str
    verdict: int
    conditions: Sequence[Argument] = ()


@cache
def lacking() -> str | None:
    machine = os.uname().machine
    if machine not in ARCHITECTURES or ctypes.sizeof(ctypes.c_void_p) != 8:
        return f"there is a seccomp filter for 64-bit {' and '.join(ARCHITECTURES)} only, and this is {machine}"
    try:
        kernel.prctl(kernel.PR_SET_SECCOMP, kernel.SECCOMP_MODE_FILTER, 0)
    except OSError as error:
        if error.errno == errno.EFAULT:  # It got as far as looking for the filter.
            return None
    return "this kernel has no seccomp filters"


class Filter(NamedTuple):
    code: bytes
    pid_places: list[int]


def compile_filter(rules: Iterable[Rule], machine: str, otherwise: int = UNKNOWN) -> Filter:
    """Calls that no rule matches, those of the x32 ABI among them, get `otherwise`."""
    column = list(ARCHITECTURES).index(machine)
    code = [(_LOAD, 0, 0, 4), (_JUMP_IF_EQUAL, 1, 0, ARCHITECTURES[machine]), (_RETURN, 0, 0, _KILL), (_LOAD, 0, 0, 0)]
    for rule in rules:
        for name in rule.calls.split():
            if (number := NUMBERS[name][column]) is not None:
                body = _body(rule)
                code += [(_JUMP_IF_EQUAL, 0, len(body), number), *body]
    code.append((_RETURN, 0, 0, otherwise))
    packed = b"".join(struct.pack("HBBI", *one[:3], one[3] & 0xFFFFFFFF) for one in code)
    return Filter(packed, [8 * index + 4 for index, one in enumerate(code) if one[3] == OWN_PID])


def _body(rule: Rule) -> list[tuple[int, int, int, int]]:
    """A condition that fails jumps to the last instruction, which loads the call's number again."""
    body = []
    for done, (place, value, mask) in enumerate(rule.conditions, 1):
        to_end = 3 * (len(rule.conditions) - done) + 1
        body += [(_LOAD, 0, 0, 16 + 8 * place), (_AND, 0, 0, mask), (_JUMP_IF_EQUAL, 0, to_end, value)]
    return [*body, (_RETURN, 0, 0, rule.verdict), *([(_LOAD, 0, 0, 0)] if body else [])]
