"""Marks that several files of tests share."""

import os

import pytest

from arena.sandbox.confinement import gaps

needs_whole_sandbox = pytest.mark.skipif(
    bool(gaps()) and not os.environ.get("CI"), reason="the sandbox is not whole here"
)

KILLS = int(os.environ.get("KILLS", 2))  # Of one tournament. Each costs a start of the whole program.

NO_TOOLCHAINS = "import arena.workbench.probes as probes; probes._PROBES = ()"  # `doctor` takes seconds to try them.
