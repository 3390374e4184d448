import ast

import pytest

PROBE = """
import ctypes, fcntl, mmap, os, resource, signal, socket, subprocess, sys, time
libc = ctypes.CDLL(None, use_errno=True)
def c(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "refused")
def attempt(code):
    try:
        exec(code, globals())
    except (OSError, ValueError, MemoryError):
        return False
    return True
print({{name: attempt(code) for name, code in {attempts!r}.items()}})
"""


@pytest.fixture
def tries(play, script):
    """Return a function that runs named pieces of code in a bot, and returns the names of those that succeeded."""

    def tries(attempts, **how):
        (record,), report = play(script(top=PROBE.format(attempts=attempts)), **how)
        assert not record.faults
        return {name for name, done in ast.literal_eval(report.seats[0].log).items() if done}

    return tries
