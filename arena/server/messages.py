"""What all routes share: reading a request's token or its JSON, and answering with JSON, a page or a refusal."""

from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar
from zlib import crc32

import msgspec
import trio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from arena.errors import BadInputError, HarnessError
from arena.server import limits
from arena.server.limits import RequestError
from arena.site.bare_site import BareSite
from arena.site.own_replays import VIEWER, VIEWER_POLICY
from arena.text import short_size

T = TypeVar("T")
NOT_CACHED = {"Cache-Control": "no-store"}
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".csv": "text/csv",
    ".json": "application/json",
    ".md": "text/markdown",
    ".py": "text/plain",
    ".zip": "application/zip",
    ".bin": "application/octet-stream",
}


def with_refusals(routes: Sequence[Route], folder: Path, say: Callable[[str], None]) -> Starlette:
    """Make an application that answers errors as JSON. An error that names the league's `folder` only goes to `say`."""

    async def refuse(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            error = RequestError(error.status_code, f"{error.detail}. Check the address and the method.")
        elif isinstance(error, BadInputError) and str(folder) not in str(error):
            error = RequestError(400, str(error))
        if not isinstance(error, RequestError):
            say(f"{request.url.path} failed: {error}")
            error = RequestError(500, "The server failed. Tell the organiser.")
        response = json_response({"error": str(error)}, error.status)
        if error.wait:
            response.headers["Retry-After"] = str(error.wait)
        if error.status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response

    kinds = RequestError, BadInputError, HarnessError, HTTPException, OSError
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(kinds, refuse))
    app.router.redirect_slashes = False  # Behind a proxy the server does not know its own address.
    return app


def missing_response(site: BareSite, path: str) -> Response:
    return Response(site.render("missing.html", path), 404, NOT_CACHED, "text/html")


def page_response(request: Request, path: str, page: bytes) -> Response:
    """Answer with a page or a file of the site, or with a 304 if the browser already has it."""
    keep = "max-age=31536000, immutable" if path.startswith("assets/") else "no-cache"
    headers = {"ETag": f'"{crc32(page):08x}-{len(page):x}"', "Cache-Control": keep}
    if path.endswith(f"-{VIEWER}"):
        headers["Content-Security-Policy"] = f"{VIEWER_POLICY}; sandbox allow-scripts; frame-ancestors 'none'"
    if headers["ETag"] in request.headers.get("If-None-Match", ""):
        return Response(None, 304, headers)
    return Response(page, 200, headers, _TYPES[PurePosixPath(path).suffix])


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
