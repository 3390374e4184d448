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
FAKE_SUCCESS = 0x00050000  # Do nothing, and report success.
REFUSE = FAKE_SUCCESS | errno.EPERM
UNKNOWN = FAKE_SUCCESS | errno.ENOSYS  # Libraries then fall back on an older call.
UNSUPPORTED = FAKE_SUCCESS | errno.EOPNOTSUPP  # The error of a file system that lacks the feature.
NOTIFY = 0x7FC00000  # Another process answers the call.
_VERDICT_KILL_PROCESS = 0x80000000
_BPF_LOAD, _BPF_AND, _BPF_JUMP_IF_EQUAL, _BPF_RETURN = 0x20, 0x54, 0x15, 0x06
OWN_PID = -1  # A placeholder for the confined process's id, which is filled in when the filter is installed.


class Argument(NamedTuple):
    """A condition on the low 32 bits of one argument of a system call.

    Use it only for arguments of which the kernel reads no more than those bits.
    """

    position: int
    value: int
    mask: int = 0xFFFFFFFF


class Rule(NamedTuple):
    """A seccomp verdict for some system calls, which applies if all its conditions hold. The first match wins."""

    calls: str
    verdict: int
    conditions: Sequence[Argument] = ()


@cache
def unavailable_reason() -> str | None:
    """Return the reason why seccomp filters cannot be used on this machine, or None if they can."""
    machine = os.uname().machine
    if machine not in ARCHITECTURES or ctypes.sizeof(ctypes.c_void_p) != 8:
        return f"there is a seccomp filter for 64-bit {' and '.join(ARCHITECTURES)} only, and this is {machine}"
    try:
        kernel.prctl(kernel.PR_SET_SECCOMP, kernel.SECCOMP_MODE_FILTER, 0)
    except OSError as error:
        if error.errno == errno.EFAULT:  # The kernel tried to read the missing filter, so it supports filters.
            return None
    return "this kernel has no seccomp filters"


class Filter(NamedTuple):
    """A compiled seccomp filter, with the offsets in its code at which to write the confined process's id."""

    code: bytes
    pid_offsets: list[int]


def compile_filter(rules: Iterable[Rule], machine: str, otherwise: int = UNKNOWN) -> Filter:
    """Compile rules into a seccomp filter for a machine architecture.

    A call that matches no rule gets the verdict `otherwise`. That includes every call of the x32 ABI.
    """
    column = list(ARCHITECTURES).index(machine)
    code = [
        (_BPF_LOAD, 0, 0, 4),
        (_BPF_JUMP_IF_EQUAL, 1, 0, ARCHITECTURES[machine]),
        (_BPF_RETURN, 0, 0, _VERDICT_KILL_PROCESS),
        (_BPF_LOAD, 0, 0, 0),
    ]
    for rule in rules:
        for name in rule.calls.split():
            if (number := NUMBERS[name][column]) is not None:
                body = _compile_rule_instructions(rule)
                code += [(_BPF_JUMP_IF_EQUAL, 0, len(body), number), *body]
    code.append((_BPF_RETURN, 0, 0, otherwise))
    packed = b"".join(
        struct.pack("HBBI", *opcode_and_jumps, operand & 0xFFFFFFFF) for *opcode_and_jumps, operand in code
    )
    return Filter(packed, [8 * index + 4 for index, (*_, operand) in enumerate(code) if operand == OWN_PID])


def _compile_rule_instructions(rule: Rule) -> list[tuple[int, int, int, int]]:
    """Return the BPF instructions that test a rule's conditions and give its verdict.

    A condition that fails jumps to the last instruction, which loads the call's number again for the next rule.
    """
    body = []
    for done, (position, value, mask) in enumerate(rule.conditions, 1):
        to_end = 3 * (len(rule.conditions) - done) + 1
        body += [(_BPF_LOAD, 0, 0, 16 + 8 * position), (_BPF_AND, 0, 0, mask), (_BPF_JUMP_IF_EQUAL, 0, to_end, value)]
    return [*body, (_BPF_RETURN, 0, 0, rule.verdict), *([(_BPF_LOAD, 0, 0, 0)] if body else [])]
