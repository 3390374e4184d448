"""The `arena replay` command, which shows a recorded game, runs a bot on it, or verifies the records."""

import os
import signal
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from arena.blocking import run_blocking
from arena.cli.exits import CHECK_FAILED
from arena.cli.flags import PATH, GroupedCommand, league_flag, setting_flags
from arena.cli.progress import ProgressDisplay, say
from arena.config.reading import parse_setting, read_given
from arena.contest.contest import open_contest
from arena.errors import BadInputError
from arena.games.stepper import ReplayError
from arena.league.database import LeagueDatabase
from arena.league.games import all_game_ids, find_stored_game, is_game_id
from arena.referee.foreground import uses_terminal
from arena.text import escape_controls_in_lines
from arena.workbench.replay import Replay, rerun_source
from arena.workbench.rerun import Rerun
from arena.workbench.seat_record import SeatRecord, read_seat_file
from arena.workbench.story import seat_story
from arena.workbench.verify import verify_games


@click.command("replay", cls=GroupedCommand)
@click.argument("game", metavar="[ID|FILE]", required=False)
@click.option(
    "--seat",
    type=int,
    metavar="N",
    help="Show only what the bot in this seat saw. With --bot, this is the seat that the bot takes. Seats are numbered"
    " from 0.",
)
@click.option(
    "--turn",
    type=int,
    metavar="N",
    help="Show only the position before this turn, and the next few turns. Turns are numbered from 1, over the"
    " decisions of all seats.",
)
@click.option(
    "--tables",
    is_flag=True,
    help="Also show the whole position, such as all the cards on the table, before every turn.",
)
@click.option(
    "--bot",
    metavar="BOT",
    help="Send this bot (a path or a name) the messages that the seat received, and show where it chooses differently."
    " The bot has no time limit. With an ID, also give --seat.",
)
@click.option(
    "--param",
    metavar="KEY=VALUE",
    multiple=True,
    help="With --bot: set a parameter that the bot reads from turn.params, such as depth=3. Repeat it for several."
    " Default: the bot's own parameters or, if it has none, those that the seat had.",
)
@click.option(
    "--allow",
    metavar="BOT=env:NAME",
    multiple=True,
    help="With --bot: pass an environment variable to the bot, as in me=env:API_KEY. Repeat it for several.",
)
@setting_flags(
    ["sandbox"],
    sandbox="With --bot: `off` runs even a competitor's bot in your terminal with no sandbox, where it can do whatever"
    " you can. Default: on.",
)
@click.option(
    "--game",
    "game_file",
    metavar="GAME.py",
    help="With FILE and --bot: the path of the game's code, if the bot loads it.",
)
@click.option(
    "--save",
    type=PATH,
    help="Write the game's own replay or viewer file to this new path. Only some games from other systems have such a"
    " file.",
)
@click.option(
    "--verify",
    is_flag=True,
    help="Check that every recorded game follows the rules and ends with its recorded result. With an ID, check only"
    " that game.",
)
@league_flag
def command(
    game: str | None,
    seat: int | None,
    turn: int | None,
    tables: bool,
    bot: str | None,
    game_file: str | None,
    save: Path | None,
    verify: bool,
    folder: Path,
    **settings: Any,
) -> None:
    """Show a recorded game turn by turn, with what each bot printed.

    ID is a game's id, as `arena games` lists it. FILE is the record of your own seat in a hosted game, downloaded from
    that game's web page. Replaying a FILE needs no league.

    With --bot, the command shows where a bot would now choose differently. Your own script runs in your terminal with
    no sandbox, so breakpoint() works. A competitor's bot runs in the sandbox.

    The exit code is 1 if that bot has a fault, or if a record does not match the rules.

    \b
    Examples:
      arena replay 12
      arena replay 12 --seat 1 --bot me.py
    """
    is_file = bool(game and not is_game_id(game) and (Path(game).suffix or os.path.lexists(game)))
    if verify and (seat is not None or turn is not None or tables or bot is not None):
        raise BadInputError("--verify checks whole records. Leave out --seat, --turn, --tables and --bot.")
    if save and (verify or bot is not None):
        raise BadInputError("--save only writes a file. Leave out --verify and --bot.")
    if game is None and not verify:
        raise BadInputError("name a game, as in `arena replay 1`, or give --verify. `arena games` lists the games.")
    if is_file and (verify or save or tables or turn is not None):
        raise BadInputError("a file has only one seat's turns. Leave out --verify, --save, --tables and --turn.")
    if bot is None and settings["param"]:
        raise BadInputError("--param is for the bot of --bot. Add --bot, or leave it out.")
    if bot is not None and turn is not None:
        raise BadInputError("--bot plays all of the seat's turns. Leave out --turn.")
    if game_file is not None and not (is_file and bot):
        raise BadInputError("--game is for `arena replay FILE --bot BOT`. A league has its own games. Leave it out.")
    try:
        passed = True
        if verify or game is None:
            passed = _verify_recorded_games(folder, game)
        elif is_file:
            record = read_seat_file(Path(game))
            if seat not in (None, record.seat):
                raise BadInputError(f"{game} has seat {record.seat}, not seat {seat}. Leave out --seat.")
            if bot is None:
                _print_escaped_lines(seat_story(record))
            else:
                rules = parse_setting("game", game_file, "--game") if game_file else ""
                passed = _run_bot_on_recorded_seat(
                    record, Rerun(record, None, rules, _print_escaped_lines), bot, folder, settings
                )
        elif save:
            _print_escaped_lines([f"Wrote {Replay(folder, game).save(save)}."])
        elif bot is None:
            _print_escaped_lines(Replay(folder, game).story(seat, tables, turn))
        elif seat is None:
            seats = Replay(folder, game).seats
            raise BadInputError(f"--bot needs --seat N, to say which seat the bot takes. The seats are {seats}.")
        else:
            passed = _run_bot_on_recorded_seat(
                *Replay(folder, game).rerun(seat, _print_escaped_lines), bot, folder, settings
            )
    except ReplayError as error:
        say(f"The record does not match the rules: {error}. `arena replay --verify` checks all records.")
        passed = False
    if not passed:
        raise click.exceptions.Exit(CHECK_FAILED)


def _print_escaped_lines(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(escape_controls_in_lines(line))


def _verify_recorded_games(folder: Path, game: str | None) -> bool:
    """Check one recorded game, or all of them, against the rules. Print the report, and return whether all match."""
    with LeagueDatabase(folder) as league, ProgressDisplay() as display:
        found = verify_games(
            league, all_game_ids(league) if game is None else [find_stored_game(league, game).id], display.tick
        )
    click.echo(found)
    return not found.mismatches


def _run_bot_on_recorded_seat(
    record: SeatRecord, rerun: Rerun, bot: str, folder: Path, settings: Mapping[str, Any]
) -> bool:
    """Send a seat's recorded messages to a bot, and return whether the bot answered them without a fault."""
    contest = open_contest(folder, read_given(settings, settings), ["quota"])
    with ExitStack() as stack:
        contest, source = rerun_source(bot, record.hello.params, contest)
        preparer = stack.enter_context(contest.preparer(say))
        program = run_blocking(lambda _: preparer.require(source))
        is_confined = bool(source.author) and contest.settings.sandbox
        where = "in the sandbox and with" if is_confined else "with no sandbox and"
        say(f"{source.name} takes seat {record.seat} of game {record.game}, {where} no clock.")
        for note in contest.notes:
            say(note)
        # Leave Ctrl-C to the script's debugger. If Ctrl-C ends the script, this command ends too.
        if not is_confined and sys.stdin and sys.stdin.isatty() and uses_terminal(program):
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, lambda *_: None))
        return run_blocking(lambda _: rerun.run(program, contest.hidden, is_confined))
