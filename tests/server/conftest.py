"""Fixtures that run a real `arena serve`."""

import json
import signal
from contextlib import closing
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from arena.league.competitors import allow_bots, issue_token
from arena.league.database import LeagueDatabase


class Answer(NamedTuple):
    status: int
    headers: object
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Server:
    def __init__(self, arena, *flags, port=0):
        self.arena, self.flags = arena, flags
        self.process = arena.start("serve", "--port", port, *flags)
        line = self.process.stdout.readline()
        assert line.startswith("Serving at http://127.0.0.1:"), self.process.stderr.read()
        self.url = line.split()[-1]
        self.port = urlsplit(self.url).port

    def restart(self, how=signal.SIGTERM, *flags):
        self.process.send_signal(how)
        self.process.wait()
        self.__init__(self.arena, *self.flags, *flags, port=self.port)

    def sign_in(self, page, token, url=None):
        page.goto(f"{url or self.url}submit.html")
        page.fill("#token", token)
        expect(page.locator("#who")).to_contain_text("This is the token of")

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

    def fetch(self, path, token):
        """Return the bytes of a response, whatever its status."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request("GET", f"/{path}", headers={"Authorization": f"Bearer {token}"})
            return connection.getresponse().read()

    def upload(self, token, body, filename="bot.py", name=""):
        answer = self.ask(f"api/uploads?{urlencode({'filename': filename, 'name': name})}", token, body)
        while answer.status == 202:
            answer = self.ask(f"api/uploads/{answer.json['id']}", token)
        return answer


@pytest.fixture(scope="session")
def serve():
    """Return a function, `serve(arena, *flags)`, that starts a server. The `arena` fixture ends the process."""
    return Server
