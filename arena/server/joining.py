"""The route by which a stranger with an invitation becomes a competitor."""

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from arena.contest.stored import stored_settings
from arena.hints import for_the_site
from arena.league.invitations import invitation_with, join
from arena.server import limits
from arena.server.config import ServerConfig
from arena.server.executor import SerialExecutor
from arena.server.limits import RateLimit, RequestError
from arena.server.messages import json_response, read_json

_NOT_OPEN = (
    "This invitation is unknown, used up or revoked. Copy the whole link again, or ask the organiser for another."
)


class _Application(msgspec.Struct):
    invite: str
    name: str


class Joining:
    """The server cannot tell strangers apart, so the limits are for each invitation, and for all wrong codes together.

    Wrong codes therefore never keep out somebody who has a right one.
    """

    def __init__(self, config: ServerConfig) -> None:
        self._config, self._league = config, SerialExecutor(config.folder)
        self._attempts = RateLimit("attempts to join with this invitation", limits.JOINS_SECONDS)
        self._wrong_codes = RateLimit("wrong invitations", limits.WRONG_CODES_SECONDS)

    async def join(self, request: Request) -> Response:
        wanted = await read_json(request, _Application)
        invitation = await self._league.run(invitation_with, wanted.invite)
        if not invitation or invitation.state != "open":
            self._wrong_codes.count(0, limits.WRONG_CODES)
            raise RequestError(403, _NOT_OPEN)
        self._attempts.count(invitation.id, limits.JOINS)
        with for_the_site():
            if closed := self._config.why_closed(await self._league.run(stored_settings)):
                raise RequestError(403, f"Nobody can join now. {closed}")
        if not (joined := await self._league.run(join, wanted.invite, wanted.name)):
            raise RequestError(403, _NOT_OPEN)
        name, token = joined
        self._config.say(f"{name} has joined, with invitation {invitation.id}.")
        return json_response({"competitor": name, "token": token})
