"""A real `arena serve`."""

import json
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest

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
