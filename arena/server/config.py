"""What is served, and on what terms bots are taken."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arena.config.moments import moment_text
from arena.config.per_bot import EVERY_BOT
from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError, HarnessError
from arena.hints import pointer, setting
from arena.league.database import LeagueDatabase
from arena.sandbox.confinement import gaps
from arena.site.options import SiteOptions
from arena.tournament.targets import check_variables
from arena.workbench.check_config import config_in


class ServerConfig(NamedTuple):
    folder: Path
    options: SiteOptions
    checks: TournamentConfig  # From `for_uploads`.
    unsafe_uploads: bool
    say: Callable[[str], None]

    @property
    def may_run_bots(self) -> bool:
        return self.unsafe_uploads or not gaps(self.checks.sandbox)

    @property
    def closed(self) -> str | None:
        """Why no uploads are taken, if none are."""
        if (closes := self.options.closes) and self.options.is_past_deadline():
            return f"Uploads closed at {moment_text(closes)}."
        if self.may_run_bots:
            return None
        advice = pointer("`arena doctor` says why, and --unsafe-uploads opens them.", "Tell the organiser.")
        return f"Uploads are closed, because this server cannot confine bots fully. {advice}"

    def current_checks(self) -> tuple[TournamentConfig, str | None]:
        """As `submission_config`. A report names the ruleset and the limits, so it follows no frozen tournament."""
        with LeagueDatabase(self.folder, freeze=self.options.frozen_at) as league:
            return config_in(league, self.checks)

    def checks_for_a_job(self) -> tuple[TournamentConfig, str | None]:
        """`current_checks`. A game that does not load is no bad input of the competitor's."""
        try:
            checks, note = self.current_checks()
            checks.rules.load()
        except BadInputError as error:
            raise HarnessError(str(error)) from None
        return checks, note


def for_uploads(config: TournamentConfig) -> TournamentConfig:
    """An uploader chooses the bot's name, so only what is allowed to every bot is allowed in an upload's check."""
    if named := [one.bot for one in config.allow if one.bot != EVERY_BOT and one not in config.optional_targets]:
        raise BadInputError(
            f'anybody could call an upload "{named[0]}", so uploads are allowed only what every bot is, as in'
            f" {setting('allow', '*=processes')}. Submit a trusted bot yourself, with `arena submit --allow`."
        )
    checks = replace(config, allow=tuple(one for one in config.allow if one.bot == EVERY_BOT))
    check_variables(checks)
    return checks
