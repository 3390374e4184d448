"""The route `api/join`, which makes a visitor with an invitation a competitor."""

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

_INVALID_INVITATION_MESSAGE = (
    "This invitation is unknown, used up or revoked. Copy the whole link again, or ask the organiser for another."
)


class _JoinRequestBody(msgspec.Struct):
    invite: str
    name: str


class Joining:
    """The handler of requests to join the contest with an invitation, and its rate limits.

    The server cannot tell visitors apart. So each invitation has a limit, and all wrong codes share another. Wrong
    codes therefore never lock out somebody who has a valid code.
    """

    def __init__(self, config: ServerConfig) -> None:
        self._config, self._executor = config, SerialExecutor(config.folder)
        self._join_rate_limit = RateLimit("attempts to join with this invitation", limits.JOIN_WINDOW_SECONDS)
        self._wrong_code_rate_limit = RateLimit("wrong invitations", limits.WRONG_CODE_WINDOW_SECONDS)

    async def join(self, request: Request) -> Response:
        """Create a competitor for a valid invitation code, and respond with their name and token."""
        wanted = await read_json(request, _JoinRequestBody)
        invitation = await self._executor.run(invitation_with, wanted.invite)
        if not invitation or invitation.state != "open":
            self._wrong_code_rate_limit.count(0, limits.MAX_WRONG_CODES)
            raise RequestError(403, _INVALID_INVITATION_MESSAGE)
        self._join_rate_limit.count(invitation.id, limits.MAX_JOINS)
        with for_the_site():
            if closed := self._config.why_closed(await self._executor.run(stored_settings)):
                raise RequestError(403, f"Nobody can join now. {closed}")
        if not (joined := await self._executor.run(join, wanted.invite, wanted.name)):
            raise RequestError(403, _INVALID_INVITATION_MESSAGE)
        name, token = joined
        self._config.say(f"{name} has joined, with invitation {invitation.id}.")
        return json_response({"competitor": name, "token": token})
