"""The configuration of one server process. All other settings are in the contest, which may change as it runs."""

from pathlib import Path
from typing import NamedTuple

from arena.config.moments import moment_text
from arena.config.settings import Settings
from arena.contest.contest import Say
from arena.hints import pointer
from arena.sandbox.confinement import gaps


class ServerConfig(NamedTuple):
    """The league's directory and the options of `arena serve` that stay fixed while the server runs."""

    folder: Path
    sandbox: bool  # Only the flag `--sandbox off` makes this False. A configuration file cannot.
    unsafe_uploads: bool
    say: Say
    is_continuous: bool = False

    @property
    def may_run_bots(self) -> bool:
        """True if the server may run competitors' code: the sandbox is complete, or off with `--unsafe-uploads`."""
        return not gaps() if self.sandbox else self.unsafe_uploads

    def why_closed(self, settings: Settings) -> str | None:
        """Return the reason why uploads are closed, or None if they are open."""
        if settings.closes and settings.is_closed():
            return f"Uploads closed at {moment_text(settings.closes)}."
        if self.may_run_bots:
            return None
        anyway = "`arena doctor` says why. With --sandbox off, --unsafe-uploads opens them"
        advice = pointer(f"{anyway}, and every uploader can then do whatever you can.", "Tell the organiser.")
        return f"Uploads are closed, because this server cannot confine bots fully. {advice}"
