"""A real browser, and a real `arena serve`."""

import json
import os
import shutil
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest

from arena.league.competitors import allow_bots, issue_token
from arena.league.database import LeagueDatabase

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")  # While Playwright is open, its event loop owns the thread.
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("there is no chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)  # The limit only keeps a broken test from hanging.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser):
    """A test fails if its page logs an error, opens a dialog, or asks for anything outside this machine."""
    page = browser.new_page()
    page.set_default_timeout(90_000)
    problems = []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith(("file:", "http://127.0.0.1:")) or problems.append(sent.url))
    yield page
    page.close()
    assert problems == []


class Answer(NamedTuple):
    status: int
    headers: object
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Server:
    def __init__(self, arena, *flags):
        self.arena = arena
        self.process = arena.start("serve", "--port", "0", *flags)
        line = self.process.stdout.readline()
        assert line.startswith("Serving at http://127.0.0.1:"), self.process.stderr.read()
        self.url = line.split()[-1]
        self.port = urlsplit(self.url).port

    def token(self, name, bots=1):
        with LeagueDatabase(self.arena.league) as league:
            token = issue_token(league, name)
            allow_bots(league, name, bots)
        return token

    def ask(self, path, token=None, body=None, headers=()):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        headers = dict(headers) | ({"Authorization": f"Bearer {token}"} if token else {})
        try:
            connection.request("GET" if body is None else "POST", f"/{path}", body, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def upload(self, token, body, filename="bot.py", name=""):
        answer = self.ask(f"api/uploads?{urlencode({'filename': filename, 'name': name})}", token, body)
        while answer.status == 202:
            answer = self.ask(f"api/uploads/{answer.json['id']}", token)
        return answer


@pytest.fixture(scope="session")
def serve():
    """serve(arena, *flags). The `arena` fixture ends the process."""
    return Server
