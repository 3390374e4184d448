"""Fake wheels, and a package index on loopback that serves them."""

import json
import os
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

MB = 2**20


def declaring(*requirements):
    """Return a script header that declares these packages as dependencies."""
    return f"# /// script\n# dependencies = {json.dumps(requirements)}\n# ///\n"


def megabytes(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*")) / MB


class Index:
    """A fake package index. While `failure` is set, it returns that status for each path that ends in `failing`."""

    def __init__(self, folder):
        self.folder, self.failure, self.failing, self.asked = folder, None, "", []

    def add(self, name, files=(), needs=()):
        (self.folder / name).mkdir()
        info = f"{name}-1.0.dist-info"
        with zipfile.ZipFile(self.folder / name / f"{name}-1.0-py3-none-any.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
            for path, data in (dict(files) or {f"{name}.py": ""}).items():
                wheel.writestr(path, data)
            needed = "".join(f"Requires-Dist: {one}\n" for one in needs)
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{needed}")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
        return wheel.filename

    @contextmanager
    def serving(self):
        index = self

        class Handler(SimpleHTTPRequestHandler):
            def do_GET(self):
                index.asked.append(self.path)
                is_failing = index.failure and self.path.endswith(index.failing)
                if is_failing and index.failure == "hang up":
                    return None
                return self.send_error(index.failure) if is_failing else super().do_GET()

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=self.folder)) as server:
            Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            self.address = f"127.0.0.1:{server.server_port}"
            yield
            server.shutdown()


@pytest.fixture
def index(arena, tmp_path, monkeypatch):
    """Yield a fake package index, and make it pip's only index in this process and in those that `arena` starts."""
    (folder := tmp_path / "index").mkdir()
    with (made := Index(folder)).serving():
        for name in [name for name in os.environ if name.startswith("PIP_") or name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", f"http://user:hunter2@{made.address}/")
        monkeypatch.setenv("PIP_RETRIES", "0")
        monkeypatch.setenv("PIP_CACHE_DIR", str(tmp_path / "pip-cache"))
        arena.environment = dict(os.environ)
        yield made
