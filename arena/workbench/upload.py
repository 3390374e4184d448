"""Send a bot to a hosted competition, for `arena submit --to URL`. This needs no optional dependency."""

import io
import re
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit, urlunsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from msgspec import DecodeError, Struct, json

from arena.errors import BadInputError, HarnessError
from arena.programs.files import largest_files
from arena.programs.source import Source
from arena.text import short_size

T = TypeVar("T")
_REQUEST_TIMEOUT_SECONDS = 120
_MAX_RESPONSE_BYTES = 2**22
_MAX_REQUEST_ATTEMPTS, _RETRY_DELAY_SECONDS = 30, 2  # The retries last long enough for the server to restart.


class UploadState(Struct):
    """The server's description of an upload: its place in the queue, or the result of its check."""

    id: int
    state: str
    bot: str = ""
    place: int | None = None
    again: bool = False
    passed: bool = False
    report: str = ""
    outcome: str = ""


class _UploadLimits(Struct):
    """The server's size limits for a bot, as a zip and once unpacked."""

    upload_bytes: int
    unpacked_bytes: int


class _AccountResponse(Struct):
    """The server's response to `api/me`: its size limits, and the competitor's uploads."""

    limits: _UploadLimits
    uploads: list[UploadState] = []


class _ErrorResponse(Struct):
    """The JSON body with which the server rejects a request."""

    error: str


class _NoAnswerError(HarnessError):
    """The error raised when Arena's server did not answer, so the request may or may not have arrived."""


class _RefuseRedirectsHandler(HTTPRedirectHandler):
    """A handler that refuses HTTP redirects, because following one would send the token to another address."""

    def redirect_request(self, *_: object) -> None:
        return None


class _ServerClient:
    """An HTTP client for a competition's server, which sends the competitor's token with each request."""

    def __init__(self, url: str, token: str, plain_http: bool) -> None:
        try:
            parts = urlsplit(url.strip())
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
        except ValueError:
            usable = False
        if not usable or not re.fullmatch("[!-~]+", url.strip()):
            raise BadInputError(f'--to takes the address of the site, such as https://arena.example.org/, not "{url}".')
        # People often paste the address of the page that they are on.
        path = re.sub(r"[^/]*\.html$", "", parts.path).rstrip("/")
        self.url = urlunsplit((parts.scheme, parts.netloc, f"{path}/", "", ""))
        self._token = token
        local = re.fullmatch(r"localhost|::1|127\.[\d.]+", parts.hostname or "")
        if parts.scheme == "http" and not (local or plain_http):
            raise BadInputError(
                "this address is not https, so others on the network could read your token and your bot. Nothing was"
                " sent. Use https://, or on a network that you trust add --plain-http."
            )
        self._opener = build_opener(_RefuseRedirectsHandler, ProxyHandler({} if local else None))

    def request(self, path: str, shape: type[T], body: bytes | None = None) -> T:
        """Send one request to the server, and return its JSON response decoded as `shape`."""
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/octet-stream"}
        try:
            with self._opener.open(
                Request(self.url + path, body, headers), timeout=_REQUEST_TIMEOUT_SECONDS
            ) as response:
                return json.decode(response.read(_MAX_RESPONSE_BYTES), type=shape)
        except DecodeError:
            raise BadInputError(f"{self.url} does not answer as `arena serve` does. Check the address.") from None
        except HTTPError as error:
            with error:
                raise self._exception_for_http_error(error) from None
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise _NoAnswerError(f"no answer from {self.url}: {cause}. Check the address, and try again.") from None

    def request_with_retries(self, path: str, shape: type[T]) -> T:
        """Send a GET request about an upload, and retry for about a minute if the server does not answer."""
        for _ in range(_MAX_REQUEST_ATTEMPTS):
            with suppress(_NoAnswerError):
                return self.request(path, shape)
            time.sleep(_RETRY_DELAY_SECONDS)
        raise HarnessError(
            f"{self.url} has stopped answering, so the result of the upload is unknown. Check later, at"
            f" {self.url}submit.html"
        )

    def _exception_for_http_error(self, error: HTTPError) -> Exception:
        if 300 <= error.code < 400:
            target = error.headers.get("Location", "another address").partition("api/")[0]
            return BadInputError(
                f"{self.url} redirects to {target}. Your token was not sent there. If you trust that address, give it"
                " to --to."
            )
        try:
            message = json.decode(error.read(_MAX_RESPONSE_BYTES), type=_ErrorResponse).error
        except (DecodeError, OSError, HTTPException):
            advice = "Check the address: it must be that of `arena serve`" if error.code == 404 else "Ask the organiser"
            if error.code == 413:
                advice = "A proxy rejected the size. Make the bot smaller, or ask the organiser to raise its limit"
            message = f"{self.url} answered {error.code} {error.reason}. {advice}."
            if error.code >= 500:
                return _NoAnswerError(message)
        return HarnessError(message) if error.code >= 500 else BadInputError(message)


def upload(
    read: Callable[[int], Source],
    url: str,
    token: str | None,
    say: Callable[[str], None],
    plain_http: bool = False,
    is_named: bool = True,
) -> UploadState:
    """Upload a bot to a server, wait for its check, and return the result.

    `read` loads the bot, given the server's size limit in bytes. If `is_named` is false, the server may add a number to
    a name that somebody else already has.
    """
    token = (token or "").strip()
    if not token:
        raise BadInputError("--to needs your token, which the organiser gives you. Set ARENA_TOKEN, or add --token.")
    if not re.fullmatch("[!-~]{1,200}", token):
        raise BadInputError("that is not a token: it has spaces or unusual characters. Copy it again.")
    server = _ServerClient(url, token, plain_http)
    # This request finds a wrong token or an oversized bot before anything is sent.
    before = server.request("api/me", _AccountResponse)
    limits = before.limits
    if len(body := _zip_bot_files(source := read(limits.unpacked_bytes))) > limits.upload_bytes:
        raise BadInputError(
            f"{source.name} is {short_size(len(body))} to upload, and the limit is {short_size(limits.upload_bytes)}."
            f" {largest_files({name: len(data) for name, data in source.files.items()})}"
            " Leave out what it does not need, or ask the organiser."
        )
    say(f"Sending {source.name} to {server.url} for its check")
    params = [f"{key}={json.encode(value).decode()}" for key, value in source.params.items()]
    naming = {"name": source.name, "filename": "upload.zip"} if is_named else {"filename": f"{source.name}.zip"}
    query = urlencode(naming | {"wait": 0, "param": params}, doseq=True)
    try:
        answer = server.request(f"api/uploads?{query}", UploadState, body)
    except _NoAnswerError:
        say("The server's answer was lost. Checking whether the bot arrived")
        if not (arrived := _find_new_upload(server, before)):
            raise
        answer = server.request_with_retries(f"api/uploads/{arrived.id}?wait=0", UploadState)
    if answer.bot and answer.bot != source.name and not is_named:
        say(f"On this site, your bot is called {answer.bot}.")
    said = ""
    while answer.state != "done":
        if (news := _describe_queue_status(answer)) != said:
            say(said := news)
        answer = server.request_with_retries(f"api/uploads/{answer.id}", UploadState)
    return answer


def _describe_queue_status(upload: UploadState) -> str:
    if upload.again:
        return f"Its check was slow, so other uploads go first. It is number {upload.place} in the queue to start again"
    return f"The upload is number {upload.place} in the queue" if upload.place else "The server is checking the bot"


def _find_new_upload(server: _ServerClient, before: _AccountResponse) -> UploadState | None:
    """Return an upload that the server has received since `before` was fetched, or None if there is none."""
    known = {one.id for one in before.uploads}
    while True:
        fresh = next(
            (one for one in server.request_with_retries("api/me", _AccountResponse).uploads if one.id not in known),
            None,
        )
        if not fresh or fresh.state != "arriving":
            return fresh
        time.sleep(_RETRY_DELAY_SECONDS)


def _zip_bot_files(source: Source) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in source.files.items():
            archive.writestr(name, data)
    return packed.getvalue()
