"""Start `arena serve` on a free port of this machine, and send requests to it."""

import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection
from typing import Any, Self
from urllib.parse import urlsplit

ARENA = [sys.executable, "-P", "-m", "arena"]


class LocalServer:
    """A running `arena serve`. Leaving its `with` block stops it. `command` replaces the command that starts Arena."""

    def __init__(self, *flags: str, command: Sequence[str] = ARENA) -> None:
        arguments = [*command, "serve", *flags, "--port", "0"]
        self.process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        assert self.process.stdout
        self.url = self.process.stdout.readline().split()[-1]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.communicate()

    def request(self, path: str, token: str = "", body: bytes | None = None) -> tuple[int, bytes]:
        """Send a POST if there is a body, and otherwise a GET. Return the response's status and body."""
        with closing(HTTPConnection(urlsplit(self.url).netloc, timeout=60)) as connection:
            connection.request(
                "GET" if body is None else "POST", f"/{path}", body, {"Authorization": f"Bearer {token}"}
            )
            response = connection.getresponse()
            return response.status, response.read()

    def ask(self, path: str, token: str = "", data: object = None) -> Any:
        """Send a request that must succeed, with `data` as its JSON body. Return the parsed response."""
        status, body = self.request(path, token, None if data is None else json.dumps(data).encode())
        assert status < 300, body
        return json.loads(body)
