"""The flags that several commands share, and the layout of `--help` for a command with many flags."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from arena.config.settings import FOR_GAMES, LENGTH, RULES, SETTINGS, SITE, TRUST
from arena.reports.tables import FORMATS

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, readable=False)  # Arena checks paths itself, to give clearer errors.

_COMMON_OPTIONS_HEADING = "Common options"
_NON_SETTING_FLAGS_BY_HEADING = {  # The headings of flags that are not settings.
    RULES: "same-rules",
    "Which games count": "tournament since through where",
    "For organisers": "from roster each competitor force",
    "The statistical test": "margin alpha require",
    "Grades": "by beats points assignment",
    SITE: "no-pack no-freeze",
    TRUST: "unsafe-uploads",
}
_HELP_HEADING_BY_FLAG = {
    f"--{one.key}": _COMMON_OPTIONS_HEADING if one.section == LENGTH else one.section for one in SETTINGS.values()
}
_HELP_HEADING_BY_FLAG |= {
    f"--{flag}": title for title, flags in _NON_SETTING_FLAGS_BY_HEADING.items() for flag in flags.split()
}
# The headings of flags that have a different meaning in one command.
_HEADING_OVERRIDES_BY_COMMAND = {
    "review": dict.fromkeys(("--by", "--game", "--tournament"), _COMMON_OPTIONS_HEADING),
    "replay": dict.fromkeys(("--bot", "--param", "--allow", "--sandbox", "--game"), "Running a bot on the game"),
}


class GroupedCommand(click.Command):
    """A command whose `--help` lists the most common flags first, and the other flags under headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        section_of = _HELP_HEADING_BY_FLAG | _HEADING_OVERRIDES_BY_COMMAND.get(self.name or "", {})
        titles = _COMMON_OPTIONS_HEADING, *_HELP_HEADING_BY_FLAG.values(), *section_of.values()
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in titles}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections[section_of.get(option.opts[0], _COMMON_OPTIONS_HEADING)].append(record)
        width = max(len(flag) for records in sections.values() for flag, _ in records)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl([(flag.ljust(min(width, 22)), text) for flag, text in records], col_max=22)


def combine_decorators(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    """Combine several decorators into one. They apply as if they were written above a function in this order."""

    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def league_flag(function: F) -> F:
    """Add the `--league` flag to a command, which receives the league's directory as `folder`."""
    help_text = (
        "The league: the directory that stores the bots, games and settings. Default: $ARENA_LEAGUE if it is set, or"
        " else ./league."
    )
    return click.option(
        "--league", "folder", type=PATH, metavar="DIR", envvar="ARENA_LEAGUE", default="league", help=help_text
    )(function)


def ignored_league_flag(function: F) -> F:
    """Add a hidden `--league` flag that is ignored, so that a script can pass that flag to every command."""
    return click.option("--league", hidden=True, expose_value=False)(function)


def file_flag(function: F) -> F:
    """Add the `--file` flag to a command, which receives the tournament file's path as `file`."""
    return click.option(
        "--file",
        type=PATH,
        metavar="FILE.toml",
        help="Read settings from this tournament file. Flags override the file. `arena new cup.toml` creates such a"
        " file.",
    )(function)


def setting_flags(keywords: Collection[str], **helps: str) -> Callable[[F], F]:
    """Return a decorator that adds a flag for each of these settings. The command receives each by its keyword.

    `helps` maps a setting's keyword to a help text that replaces the usual one in this command.
    """
    options = []
    for keyword, setting in SETTINGS.items():
        if keyword in keywords:
            option_settings: dict[str, Any] = {"metavar": setting.metavar, "multiple": setting.repeats}
            if not setting.metavar:
                option_settings = {"is_flag": True, "default": None}
            elif setting.metavar.startswith("["):  # The value may be left out.
                option_settings |= {"is_flag": False, "flag_value": "on"}
            options.append(
                click.option(
                    f"--{setting.key}", keyword, help=helps.get(keyword, setting.help_with_default), **option_settings
                )
            )
    return combine_decorators(*options)


def format_flag(formats: Sequence[str] = FORMATS) -> Callable[[F], F]:
    """Return a decorator that adds the `--format` flag to a command, which receives the chosen format as `form`."""
    choice = click.Choice(formats, case_sensitive=False)
    help_text = "The output format." + " `github` is a Markdown table." * ("github" in formats)
    if "canvas" in formats:
        help_text += " `canvas` and `moodle` are CSV files of grades for those systems to import."
    return click.option("--format", "form", type=choice, default="table", help=f"{help_text} Default: table.")


def selection_flags(function: F) -> F:
    """Add the flags that choose a standings table and its tournaments. They match the keywords of `League.games`."""
    helps = {
        "game": "Select the results of this game, given by its name or its file. Default: the contest's game.",
        "players": "Select the results of games with N players. Default: as in the contest.",
        "options": "Select the results of games with this game option, such as rules=advanced."
        " Repeat it for several options. Default: as in the contest.",
        "openings": "Select the results of games that began with N random moves. Default: as in the contest.",
        "move_time": "Select the results of games with this time limit for each move. Default: as in the contest.",
        "bank": "Select the results of games with this much extra time for each bot. Default: as in the contest.",
    }
    return combine_decorators(
        setting_flags(FOR_GAMES, **helps),
        click.option(
            "--tournament",
            type=int,
            metavar="N",
            help="Use only the tournament with this number. `arena status` lists the numbers.",
        ),
        click.option(
            "--since", metavar="DATE", help="Use only tournaments that began on or after this date, such as 2026-03-31."
        ),
        click.option(
            "--through",
            metavar="DATE",
            help="Use only tournaments that began on or before this date, such as 2026-03-31.",
        ),
    )(function)


def against_flag(function: F) -> F:
    """Add the `--against` flag, which names the opponents in a comparison or in tuning."""
    help_text = (
        "Play against this opponent. Repeat it for several opponents. Default: the house bots tactician and greedy. In"
        " a game of two players or two teams, the two bots that are being tested play each other by default."
    )
    return click.option("--against", metavar="BOT", multiple=True, help=help_text)(function)


def details_flag(function: F) -> F:
    """Add the `--details` and `--brief` flags. The command receives `details` as True, False or None."""
    help_text = (
        "Show (--details) or leave out (--brief) the details about the standings, the head-to-head table and the"
        " tables of results by seat. By default, only the tables are shown, if they are small enough."
    )
    return click.option("--details/--brief", default=None, help=help_text)(function)
