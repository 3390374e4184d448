"""Real mounts for a test's commands, in a namespace of their own."""

import shlex
import shutil
import subprocess
import sys

import pytest


def with_mounts(arena, *mounts):
    """From now on its processes have these mounts, which nothing else sees."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("this user cannot have mounts of their own")
    script = " && ".join(shlex.join(["mount", *map(str, one)]) for one in mounts)
    arena.command = ["unshare", "-rm", "sh", "-c", f'{script} && exec "$@"', "sh", sys.executable, "-P", "-m", "arena"]


def remounted(folder, option):
    return ("--bind", folder, folder), ("-o", f"remount,bind,{option}", folder)
