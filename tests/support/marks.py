"""Marks and constants that several test files share."""

import os

import pytest

from arena.sandbox.confinement import gaps

needs_whole_sandbox = pytest.mark.skipif(
    bool(gaps()) and not os.environ.get("CI"), reason="the sandbox is not whole here"
)

# How many times a test kills one tournament. Each kill costs a restart of the whole program.
KILLS = int(os.environ.get("KILLS", 2))

# Code that makes `arena doctor` skip the toolchains, which take seconds to try.
NO_TOOLCHAINS = "import arena.workbench.doctor as doctor; doctor._TOOLCHAIN_PROBES = ()"

# Code after which the kernel tells this process, and all that it starts, that it has no Landlock.
NO_LANDLOCK = """
import os
from arena.sandbox import kernel
from arena.sandbox.seccomp import ALLOW, UNKNOWN, Rule, compile_filter
kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
kernel.install_filter(*compile_filter([Rule("landlock_create_ruleset", UNKNOWN)], os.uname().machine, ALLOW))
"""
