"""Helpers for all routes, which read a request's token or JSON body and build JSON, page and error responses."""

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
from arena.site.own_replays import VIEWER, VIEWER_POLICY
from arena.site.rendering import BareSite
from arena.text import short_size

T = TypeVar("T")
NO_CACHE_HEADERS = {"Cache-Control": "no-store"}
_CONTENT_TYPES_BY_SUFFIX = {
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


def app_with_json_errors(routes: Sequence[Route], folder: Path, say: Callable[[str], None]) -> Starlette:
    """Build an application from `routes` that responds to errors with JSON.

    An error that names the league's directory, `folder`, is passed to `say` and is not shown to the client.
    """

    async def error_response(request: Request, error: Exception) -> Response:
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
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(kinds, error_response))
    # A redirect needs the server's public address, which is unknown behind a proxy.
    app.router.redirect_slashes = False
    return app


def not_found_response(site: BareSite, path: str) -> Response:
    """Return a 404 response with the site's "not found" page."""
    return Response(site.render("missing.html", path), 404, NO_CACHE_HEADERS, "text/html")


def page_response(request: Request, path: str, page: bytes) -> Response:
    """Return a response with a page or file of the site, or a 304 response if the browser already has it."""
    cache_control = "max-age=31536000, immutable" if path.startswith("assets/") else "no-cache"
    headers = {"ETag": f'"{crc32(page):08x}-{len(page):x}"', "Cache-Control": cache_control}
    if path.endswith(f"-{VIEWER}"):
        headers["Content-Security-Policy"] = f"{VIEWER_POLICY}; sandbox allow-scripts; frame-ancestors 'none'"
    if headers["ETag"] in request.headers.get("If-None-Match", ""):
        return Response(None, 304, headers)
    return Response(page, 200, headers, _CONTENT_TYPES_BY_SUFFIX[PurePosixPath(path).suffix])


def json_response(answer: dict[str, Any], status: int = 200) -> Response:
    """Return a JSON response that must not be cached."""
    return JSONResponse(answer, status, NO_CACHE_HEADERS)


def token_of(request: Request) -> str:
    """Return the bearer token in a request's Authorization header. Raise `RequestError` if there is none."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise RequestError(401, "This request needs your token, in the header `Authorization: Bearer TOKEN`.")
    return token.strip()


async def read_json(request: Request, form: type[T]) -> T:
    """Parse a request's JSON body as the struct type `form`. An empty body counts as an empty object."""
    body = bytearray()
    try:
        with trio.fail_after(limits.JSON_TIMEOUT_SECONDS):
            async for chunk in request.stream():
                if len(body := body + chunk) > limits.MAX_JSON_BYTES:
                    raise RequestError(
                        413, f"The request is larger than {short_size(limits.MAX_JSON_BYTES)}. Shorten it."
                    )
        return msgspec.json.decode(body or b"{}", type=form)
    except (trio.TooSlowError, ClientDisconnect):
        raise RequestError(
            408, f"The request did not arrive within {limits.JSON_TIMEOUT_SECONDS} s. Try again."
        ) from None
    except (ValueError, RecursionError) as error:
        keys = ", ".join(field.encode_name for field in msgspec.structs.fields(form))  # type: ignore[arg-type]
        raise BadInputError(f"the request cannot be read: {error!s:.200}. Send a JSON object with {keys}.") from None
