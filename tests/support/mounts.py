"""Real mounts for a test's commands, in a namespace of their own."""

import shlex
import shutil
import subprocess
import sys

import pytest


def with_mounts(arena, *mounts):
    """Run the test's later `arena` processes in a private namespace with these mounts. Skip if that is not allowed."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("this user cannot have mounts of their own")
    script = " && ".join(shlex.join(["mount", *map(str, one)]) for one in mounts)
    arena.command = ["unshare", "-rm", "sh", "-c", f'{script} && exec "$@"', "sh", sys.executable, "-P", "-m", "arena"]


def remounted(folder, option):
    """Return the arguments of the `mount` calls that remount a directory with an option such as `ro`."""
    return ("--bind", folder, folder), ("-o", f"remount,bind,{option}", folder)
