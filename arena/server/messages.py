"""What all routes share: reading a request's token or its JSON, and answering with JSON."""

from typing import Any, TypeVar

import msgspec
import trio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from arena.errors import BadInputError
from arena.server import limits
from arena.server.limits import RequestError
from arena.text import short_size

T = TypeVar("T")
NOT_CACHED = {"Cache-Control": "no-store"}


def json_response(answer: dict[str, Any], status: int = 200) -> Response:
    return JSONResponse(answer, status, NOT_CACHED)


def token_of(request: Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise RequestError(401, "This needs your token, in the header `Authorization: Bearer TOKEN`.")
    return token.strip()


async def read_json(request: Request, form: type[T]) -> T:
    """Read a request's body as a struct. An empty body counts as an empty object."""
    body = bytearray()
    try:
        with trio.fail_after(limits.JSON_SECONDS):
            async for chunk in request.stream():
                if len(body := body + chunk) > limits.JSON_BYTES:
                    raise RequestError(413, f"The request is larger than {short_size(limits.JSON_BYTES)}. Shorten it.")
        return msgspec.json.decode(body or b"{}", type=form)
    except (trio.TooSlowError, ClientDisconnect):
        raise RequestError(408, f"The request did not arrive within {limits.JSON_SECONDS} s. Try again.") from None
    except (ValueError, RecursionError) as error:
        keys = ", ".join(one.encode_name for one in msgspec.structs.fields(form))  # type: ignore[arg-type]
        raise BadInputError(f"the request cannot be read: {error!s:.200}. Send a JSON object with {keys}.") from None
