"""`arena replay`."""

import signal
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import click

from arena.blocking import run_blocking
from arena.cli.exits import CHECK_FAILED
from arena.cli.flags import PATH, league_flag, setting_flags
from arena.cli.progress import ProgressDisplay, say
from arena.config.reading import read_given
from arena.contest.contest import Contest, open_contest
from arena.errors import BadInputError
from arena.games.stepper import ReplayError
from arena.league.database import LeagueDatabase
from arena.league.games import all_game_ids, find_stored_game
from arena.referee.foreground import uses_terminal
from arena.text import escape_controls_in_lines
from arena.workbench.audit import audit
from arena.workbench.replay import Replay


@click.command("replay")
@click.argument("game", metavar="[ID]", required=False)
@click.option("--seat", type=int, metavar="N", help="Show only what this seat saw. Seats count from 0.")
@click.option("--tables", is_flag=True, help="Show the table before every turn.")
@click.option("--bot", metavar="BOT", help="Give the seat's messages to this bot, with no clock.")
@click.option("--allow", metavar="BOT=env:NAME", multiple=True, help="Pass this variable to the script of --bot.")
@setting_flags(["sandbox"], sandbox="With off, a competitor's bot runs on your terminal too, unconfined.")
@click.option("--save", type=PATH, help="Write the game's own viewer or replay file, if it has one, to this new file.")
@click.option("--verify", is_flag=True, help="Replay all records, or that of ID, against the rules.")
@league_flag
def command(
    game: str | None,
    seat: int | None,
    tables: bool,
    bot: str | None,
    allow: tuple[str, ...],
    sandbox: str | None,
    save: Path | None,
    verify: bool,
    folder: Path,
) -> None:
    """Tell the game ID turn by turn, with what each bot printed. `arena games` lists the ids.

    With --seat and --bot, your own script runs on your terminal with no sandbox, so breakpoint() works. A competitor's
    bot runs in the sandbox. The exit code is 1 if the bot has a fault, or if a record does not match the rules.
    """
    if verify and (seat is not None or tables or bot is not None):
        raise BadInputError("--verify checks whole records. Leave out --seat, --tables and --bot.")
    if save and (verify or bot is not None):
        raise BadInputError("--save only writes a file. Leave out --verify and --bot.")
    if game is None and not verify:
        raise BadInputError("name a game, as in `arena replay 1`, or give --verify. `arena games` lists the games.")
    try:
        if verify or game is None:
            passed = _verify(folder, game)
        elif save:
            _show([f"Wrote {Replay(folder, game).save(save)}."])
            passed = True
        elif bot is not None:
            replay = Replay(folder, game)
            given = read_given({"allow": allow, "sandbox": sandbox}, ["allow", "sandbox"])
            passed = _rerun(replay, seat, bot, open_contest(folder, given, ["quota"]))
        else:
            _show(Replay(folder, game).story(seat, tables))
            passed = True
    except ReplayError as error:
        say(f"The record does not match the rules: {error}. `arena replay --verify` checks all records.")
        passed = False
    if not passed:
        raise click.exceptions.Exit(CHECK_FAILED)


def _show(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(escape_controls_in_lines(line))


def _verify(folder: Path, game: str | None) -> bool:
    with LeagueDatabase(folder) as league, ProgressDisplay() as display:
        found = audit(
            league, all_game_ids(league) if game is None else [find_stored_game(league, game).id], display.tick
        )
    click.echo(found)
    return not found.mismatches


def _rerun(replay: Replay, seat: int | None, bot: str, contest: Contest) -> bool:
    if seat is None:
        raise BadInputError(f"--bot needs --seat N, to say whose messages it gets. The seats are {replay.seats}.")
    rerun = replay.rerun(seat, _show)
    with ExitStack() as stack:
        contest, source = replay.source(bot, seat, contest)
        preparer = stack.enter_context(contest.preparer(say))
        program = run_blocking(lambda _: preparer.require(source))
        is_confined = bool(source.author) and contest.settings.sandbox
        where = "in the sandbox and with" if is_confined else "with no sandbox and"
        say(f"{source.name} takes seat {seat} of game {replay.record.id}, {where} no clock.")
        for note in contest.notes:
            say(note)
        # Ctrl-C is then the debugger's. If it ends the script, we follow.
        if not is_confined and sys.stdin and sys.stdin.isatty() and uses_terminal(program):
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, lambda *_: None))
        return run_blocking(lambda _: rerun.run(program, contest.hidden, is_confined))
