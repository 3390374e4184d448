"""`arena compare`."""

import secrets
from datetime import datetime
from pathlib import Path
from shlex import quote
from typing import Any

import click
import trio

from arena.cli import CHECK_FAILED, INTERRUPTED
from arena.cli.flags import definition, file_flag, league_flag, setting_flags
from arena.cli.progress import ticker
from arena.config.settings import LIMITS, RULES
from arena.config.tournament import TournamentConfig
from arena.errors import BadInputError
from arena.league.bot_refs import BotRef, find_bot, find_bots
from arena.league.database import LeagueDatabase
from arena.pairing.paired_deals import OPPONENTS
from arena.reports.comparison import difference, faults_lines, verdict_lines
from arena.text import counted, escape_controls, escape_controls_in_lines, name_key
from arena.tournament.comparison import Contest
from arena.tournament.conditions import bench, hidden_paths, say, warn_of_gaps
from arena.workbench.bot_check import Conditions


@click.command("compare")
@click.argument("a")
@click.argument("b")
@click.option(
    "--against",
    metavar="BOT",
    multiple=True,
    help="An opponent; repeat it for more. Default: tactician and greedy, or with two players each other.",
)
@click.option("--alpha", type=float, default=0.05, metavar="RATE", help="The chance of a wrong verdict. Default: 0.05.")
@click.option("--margin", type=float, default=10.0, metavar="ELO", help="Too small to matter. Default: 10.")
@click.option("--deals", metavar="N", help="Stop after this many deals, of two games each. Default: at the verdict.")
@setting_flags("for", *RULES, "seed", *LIMITS, "packages", "jobs")
@file_flag
@league_flag
def command(
    a: str, b: str, against: tuple[str, ...], alpha: float, margin: float, file: Path | None, folder: Path, **flags: Any
) -> None:
    """Play paired deals until it is clear whether A or B places higher, or that neither does beyond the margin.

    A and B are paths, NAME=PATH, submitted names or house bots. Nothing is recorded, and Ctrl-C prints what is known
    so far.
    """
    config = definition(flags, file)
    ruleset = config.rules.load()
    caps = definition(flags)  # A file's length and seed are those of its tournament.
    with bench(folder) as place:
        bots = _contenders(a, b, place.league)
        bots += _opponents(bots, [a, b], against or OPPONENTS * (ruleset.players > 2), place.league)
        names = [escape_controls(bot.name) for bot in bots]
        hidden = hidden_paths(folder, file, *(bot.path for bot in bots))
        conditions = Conditions(config.rules, config.limits, hidden, caps["seed"] or secrets.token_hex(16))
        contest = Contest(
            conditions, [place.program(bot, config, hidden) for bot in bots], margin, alpha, caps["deals"]
        )
        warn_of_gaps(config["sandbox"])
        among = f"each in the same seat among {', '.join(names[2:])}" if names[2:] else "against each other"
        say(f"Comparing {names[0]} and {names[1]}, {among}: {ruleset}.")
        if ruleset.pure_luck:
            say("This game is pure luck, so only faults can make a difference.")
        interrupted = _play(contest, config, caps)

    result = contest.test.result
    lines = verdict_lines(result, names[0], names[1], margin, alpha)
    if contest.is_futile and not result.verdict:
        lines[0] += " Both keep failing."
    elif not result.verdict:
        cap = "--deals" if result.deals == caps["deals"] else "--for"
        lines[0] += " The test was interrupted." if interrupted else f" The test reached its {cap}."
    click.echo(
        escape_controls_in_lines("\n".join([*lines, *(faults_lines(names, contest.faults) if result.deals else [])]))
    )
    if interrupted or contest.is_futile:
        raise click.exceptions.Exit(INTERRUPTED if interrupted else CHECK_FAILED)


def _contenders(a: str, b: str, league: LeagueDatabase | None) -> list[BotRef]:
    first, second = find_bot(a, league), find_bot(b, league)
    if name_key(first.name) != name_key(second.name):
        return [first, second]
    if first.path and second.path:
        folders = first.path.parent.name, second.path.parent.name
        labels = folders if all(folders) and folders[0] != folders[1] else ("a", "b")
        mended = [f"{labels[0]}={first.path}", f"{labels[1]}={second.path}"]
    elif first.path or second.path:
        mended = [f"new={bot.path}" if bot.path else bot.name for bot in (first, second)]
    else:
        mended = ["new=PATH", first.name]
    raise BadInputError(
        f'two bots are called "{first.name}". Tell them apart with NAME=PATH: arena compare'
        f" {' '.join(map(quote, mended))}"
    )


def _opponents(
    pair: list[BotRef], given: list[str], texts: tuple[str, ...], league: LeagueDatabase | None
) -> list[BotRef]:
    """One bot may be named again, also A or B. Two bots may not share a name."""
    opponents = [find_bot(text, league) for text in texts]
    different = dict(zip([*pair, *opponents], [*given, *texts], strict=True))
    find_bots(different.values(), league)
    return opponents


def _play(contest: Contest, config: TournamentConfig, caps: TournamentConfig) -> bool:
    """True if it was interrupted."""
    interrupted = False
    with ticker() as tick:

        def on_progress() -> None:
            result = contest.test.result
            tick(counted(contest.games, "game") + f"; so far {difference(result)}" * bool(result.deals))

        try:
            trio.run(contest.play, config["jobs"], caps.deadline(datetime.now()), on_progress)
        except* KeyboardInterrupt:
            interrupted = True
    return interrupted
