"""`arena submit --to URL`: sending a bot to a hosted competition. It needs no extra."""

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
_SILENCE_SECONDS = 120
_LONGEST_ANSWER = 2**22
_RETRIES, _RETRY_SECONDS = 30, 2  # Enough for a restart of the server.


class UploadState(Struct):
    id: int
    state: str
    place: int | None = None
    again: bool = False
    passed: bool = False
    report: str = ""
    outcome: str = ""


class _UploadLimits(Struct):
    upload_bytes: int
    unpacked_bytes: int


class _Account(Struct):
    limits: _UploadLimits
    uploads: list[UploadState] = []


class _Refused(Struct):
    error: str


class _NoAnswerError(HarnessError):
    """Arena itself has not answered, so nothing is known of what became of the request."""


class _NoRedirects(HTTPRedirectHandler):
    """Following one would hand the token to whoever it names."""

    def redirect_request(self, *_: object) -> None:
        return None


class _Server:
    def __init__(self, url: str, token: str, plain_http: bool) -> None:
        try:
            parts = urlsplit(url.strip())
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
        except ValueError:
            usable = False
        if not usable or not re.fullmatch("[!-~]+", url.strip()):
            raise BadInputError(f'--to takes the address of the site, such as https://arena.example.org/, not "{url}".')
        path = re.sub(r"[^/]*\.html$", "", parts.path).rstrip("/")  # People paste the address of the page they are on.
        self.url = urlunsplit((parts.scheme, parts.netloc, f"{path}/", "", ""))
        self._token = token
        local = re.fullmatch(r"localhost|::1|127\.[\d.]+", parts.hostname or "")
        if parts.scheme == "http" and not (local or plain_http):
            raise BadInputError(
                "this address is not https, so others on the network could read your token and your bot. Nothing was"
                " sent. Use https://, or on a network that you trust add --plain-http."
            )
        self._opener = build_opener(_NoRedirects, ProxyHandler({} if local else None))

    def ask(self, path: str, shape: type[T], body: bytes | None = None) -> T:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/octet-stream"}
        try:
            with self._opener.open(Request(self.url + path, body, headers), timeout=_SILENCE_SECONDS) as response:
                return json.decode(response.read(_LONGEST_ANSWER), type=shape)
        except DecodeError:
            raise BadInputError(f"{self.url} does not answer as `arena serve` does. Check the address.") from None
        except HTTPError as error:
            with error:
                raise self._refusal(error) from None
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise _NoAnswerError(f"no answer from {self.url}: {cause}. Check the address, and try again.") from None

    def insist(self, path: str, shape: type[T]) -> T:
        """Ask about an upload that may have arrived."""
        for _ in range(_RETRIES):
            with suppress(_NoAnswerError):
                return self.ask(path, shape)
            time.sleep(_RETRY_SECONDS)
        raise HarnessError(
            f"{self.url} has stopped answering, so what became of the upload is not known. Look later, at"
            f" {self.url}submit.html"
        )

    def _refusal(self, error: HTTPError) -> Exception:
        if 300 <= error.code < 400:
            target = error.headers.get("Location", "another address").partition("api/")[0]
            return BadInputError(
                f"{self.url} redirects to {target}. Your token was not sent on. If you trust it, use it."
            )
        try:
            message = json.decode(error.read(_LONGEST_ANSWER), type=_Refused).error
        except (DecodeError, OSError, HTTPException):
            advice = "Check the address: it must be that of `arena serve`" if error.code == 404 else "Ask the organiser"
            if error.code == 413:
                advice = "A proxy takes no file this large. Make it smaller, or ask the organiser to raise its limit"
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
    """Send a bot, and return once the server has checked it. `read` is given the server's limit on its bytes.

    Unless the user has named the bot, the server may add a number to a name that somebody else has.
    """
    token = (token or "").strip()
    if not token:
        raise BadInputError("--to needs your token, which the organiser gives you. Set ARENA_TOKEN, or add --token.")
    if not re.fullmatch("[!-~]{1,200}", token):
        raise BadInputError("that is not a token: it has spaces or unusual characters. Copy it again.")
    server = _Server(url, token, plain_http)
    before = server.ask("api/me", _Account)  # A wrong token or size is known before the sending.
    limits = before.limits
    if len(body := _zipped(source := read(limits.unpacked_bytes))) > limits.upload_bytes:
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
        answer = server.ask(f"api/uploads?{query}", UploadState, body)
    except _NoAnswerError:
        say("The answer was lost. Asking whether the bot arrived")
        if not (arrived := _arrived_since(server, before)):
            raise
        answer = server.insist(f"api/uploads/{arrived.id}?wait=0", UploadState)
    said = ""
    while answer.state != "done":
        if (news := _whereabouts(answer)) != said:
            say(said := news)
        answer = server.insist(f"api/uploads/{answer.id}", UploadState)
    return answer


def _whereabouts(upload: UploadState) -> str:
    if upload.again:
        return f"Its slow check has made way for others. It is number {upload.place} in the queue to begin again"
    return f"It is number {upload.place} in the queue" if upload.place else "It is being checked"


def _arrived_since(server: _Server, before: _Account) -> UploadState | None:
    known = {one.id for one in before.uploads}
    while True:
        fresh = next((one for one in server.insist("api/me", _Account).uploads if one.id not in known), None)
        if not fresh or fresh.state != "arriving":
            return fresh
        time.sleep(_RETRY_SECONDS)


def _zipped(source: Source) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in source.files.items():
            archive.writestr(name, data)
    return packed.getvalue()
