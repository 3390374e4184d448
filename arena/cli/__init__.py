"""The `arena` command. Each subcommand is imported only when it is called, so that `arena --help` answers at once."""

import gc
import io
import os
import signal
import sys
from importlib import import_module
from types import FrameType

import click

from arena import __version__
from arena.errors import BadInputError, HarnessError, first_of, unknown

CHECK_FAILED, BAD_INPUT, FAILURE, INTERRUPTED = 1, 2, 3, 130

# Each is the attribute `command` of the module of its name.
COMMANDS = {
    "Write a bot": {
        "new": "Write a starter bot or a tournament file.",
        "rules": "Show a game's options, view, actions and events.",
        "check": "Play a few games and say what is wrong with a bot.",
        "compare": "Play until it is clear which of two bots is stronger.",
        "replay": "Watch a game, debug a bot on it, or verify all records.",
        "play": "Take a seat yourself.",
        "submit": "Check a bot, store this version and enter it.",
    },
    "Run a competition": {
        "run": "Play a round-robin, then print its standings.",
        "status": "Show the running tournament, and earlier ones.",
        "bots": "List the bots and their versions.",
        "retire": "Leave a bot out of later tournaments.",
        "logs": "Show what a bot's processes printed.",
        "token": "Issue, revoke or list competitors' tokens.",
        "serve": "Serve the live site, with submissions.",
        "doctor": "List the sandbox's protections on this machine.",
    },
    "Read the results": {
        "standings": "Print the ratings.",
        "games": "List the games.",
        "publish": "Write the static site.",
        "rate": "Rate results from elsewhere.",
    },
    "Add a game": {"check-game": "Run the property checks on a game."},
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.list_commands(ctx):
            raise unknown("command", cmd_name, self.list_commands(ctx))
        gc.disable()  # Searching the new modules for garbage, now and at exit, would add a third to a short command.
        command: click.Command = import_module(f"arena.cli.{cmd_name.replace('-', '_')}").command
        gc.freeze()
        gc.enable()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(10), summary) for name, summary in section.items()])


@click.group(
    "arena", cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, message="arena %(version)s")
@click.pass_context
def arena(context: click.Context) -> None:
    """A harness for bot competitions. To begin: arena new me.py"""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and the cores are for the bots.
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        with arena.make_context("arena", sys.argv[1:]) as context:
            arena.invoke(context)
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt, BaseExceptionGroup) as error:
        sys.exit(_report(first_of(error)))


def _interrupt(number: int, frame: FrameType | None) -> None:
    """SIGTERM does what Ctrl-C does. Within Trio that is Trio's handler, which waits for a safe moment."""
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(number, frame)


def _report(error: BaseException) -> int:
    """Say what went wrong, and choose the exit code."""
    import sqlite3
    import traceback

    from arena.text import escape_controls_in_lines

    match error:
        case click.exceptions.Exit():
            return error.exit_code
        case BrokenPipeError():  # As under `| head`. Python would complain when it flushes stdout.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        case KeyboardInterrupt() | click.Abort():
            code, message = INTERRUPTED, "interrupted."
        case click.UsageError():
            command = error.ctx.command_path if error.ctx else "arena"
            code, message = BAD_INPUT, f"{error.format_message()} See `{command} --help`."
        case BadInputError():
            code, message = BAD_INPUT, str(error)
        case HarnessError():
            code, message = FAILURE, str(error)
        case OSError() | sqlite3.DatabaseError() | MemoryError():
            code, message = (
                FAILURE,
                f"the machine failed: {error or 'out of memory'}. Check its disk space, memory and permissions.",
            )
        case _:
            trace = "".join(traceback.format_exception(error))
            code, message = FAILURE, f"an error in Arena itself, or in the game's code:\n{trace}"
    print(f"arena: {escape_controls_in_lines(message)}", file=sys.stderr)
    return code
