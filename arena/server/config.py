"""What holds for one server process. Everything else is in the contest, which the server reads as it goes."""

from pathlib import Path
from typing import NamedTuple

from arena.config.moments import moment_text
from arena.config.settings import Settings
from arena.contest.contest import Say
from arena.hints import pointer
from arena.sandbox.confinement import gaps


class ServerConfig(NamedTuple):
    folder: Path
    sandbox: bool  # It is False only with the flag, and never because of a file.
    unsafe_uploads: bool
    say: Say
    is_continuous: bool = False

    @property
    def may_run_bots(self) -> bool:
        return not gaps() if self.sandbox else self.unsafe_uploads

    def why_closed(self, settings: Settings) -> str | None:
        """Return why the server takes no uploads, or None if it takes them."""
        if settings.closes and settings.is_closed():
            return f"Uploads closed at {moment_text(settings.closes)}."
        if self.may_run_bots:
            return None
        anyway = "`arena doctor` says why. With --sandbox off, --unsafe-uploads opens them"
        advice = pointer(f"{anyway}, and every uploader can then do whatever you can.", "Tell the organiser.")
        return f"Uploads are closed, because this server cannot confine bots fully. {advice}"
