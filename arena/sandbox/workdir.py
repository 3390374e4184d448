"""The workdir: a private temporary directory that holds bots' scratch directories and the code that they import."""

import os
from contextlib import AsyncExitStack
from hashlib import sha256
from pathlib import Path
from typing import Self

from arena.disk import remove_tree
from arena.sandbox.fork_client import ForkServer, run_fork_server
from arena.sandbox.machine import temporary_folder
from arena.sandbox.runtime import make_library


def new_workdir_path() -> str:
    """Return a random path for a new workdir in the temporary directory, without creating it."""
    return os.path.join(temporary_folder(), f"arena-{os.urandom(8).hex()}")


def cluster_key_path() -> Path:
    """Return the path of the cluster's key file on this machine. The file need not exist."""
    return Path(os.path.expanduser(os.environ.get("ARENA_CLUSTER_KEY") or "~/.config/arena/cluster.pem")).absolute()


class Workdir:
    """A private temporary directory for bots, with its fork server. Both exist only within the `async with` block."""

    def __init__(self, path: str | None = None) -> None:
        self.path = path or new_workdir_path()
        self.library = os.path.join(self.path, "library")
        self._fork_server: ForkServer | None = None

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            os.mkdir(self.path, 0o700)
            stack.callback(remove_tree, self.path)
            make_library(self.library)
            self._exit_stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exit_stack.aclose()

    async def fork_server(self) -> ForkServer:
        """Return the workdir's fork server, and start it on the first call."""
        self._fork_server = self._fork_server or await self._exit_stack.enter_async_context(
            run_fork_server(self.library)
        )
        return self._fork_server

    def write_file(self, data: bytes, suffix: str) -> str:
        """Write the data to a file in the workdir, and return its path.

        A bot can read the file only if the path is added to its readable paths.
        """
        path = Path(self.path, sha256(data).hexdigest() + suffix)
        if not path.exists():
            path.write_bytes(data)
        return str(path)

    def hiding(self, paths: list[str]) -> list[str]:
        """Return these paths plus the paths that are hidden from every bot.

        Those are the other workdirs, the home directory and the cluster's key.
        """
        return [*paths, os.path.dirname(self.path), os.path.expanduser("~"), str(cluster_key_path())]
