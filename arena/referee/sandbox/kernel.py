"""The Linux calls that Python does not wrap."""

import ctypes
import os
import struct

PR_SET_PDEATHSIG = 1
PR_SET_SECCOMP = 22
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None) -> int:
    """Call libc. Integers go as whole registers, which variadic functions such as `syscall` need."""
    result: int = getattr(_libc, function)(*(ctypes.c_long(one) if isinstance(one, int) else one for one in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def prctl(option: int, first: int, second: int | bytes = 0) -> int:
    return call("prctl", option, first, second, 0, 0)


def drop_privileges() -> None:
    """Give up root's capabilities, and any way to gain one: with no_new_privs, `exec` cannot give them back."""
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
    call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))
