"""The `arena` command. Each subcommand is imported only when it is called, so that `arena --help` answers at once."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from arena.cli.exits import FAILURE, exit_code_for, stop_on_signals
from arena.cli.repeated_flags import refuse_repeated_flags
from arena.errors import NEEDS_WSL, first_of
from arena.hints import in_command, unknown
from arena.streams import outlive_readers
from arena.version import __version__

# Each is the attribute `command` of the module of its name.
COMMANDS = {
    "Write a bot": {
        "new": "Write a starter bot or a tournament file.",
        "rules": "Show a game's options, view, actions and events.",
        "check": "Play a few games and say what is wrong with a bot.",
        "compare": "Play until it is clear which of two bots is stronger.",
        "review": "Find the habits that cost a bot most in its games.",
        "tune": "Search for the best values of a bot's params.",
        "replay": "Watch a game, debug a bot on it, or verify all records.",
        "play": "Take a seat yourself.",
        "submit": "Check a bot, store this version and enter it.",
    },
    "Run a competition": {
        "contest": "Show or change the contest's settings.",
        "run": "Play a tournament, then print its standings.",
        "status": "Show the running tournament, and earlier ones.",
        "bots": "List the bots and their versions.",
        "retire": "Leave a bot out of later tournaments.",
        "league": "Audit fair play, make rulings, forget or back up.",
        "logs": "Show what a bot's processes printed.",
        "token": "Issue, revoke or list tokens and invitations.",
        "serve": "Serve the live site, take uploads, and play a ladder.",
        "cluster": "Make a cluster's key, or run its scheduler or a worker.",
        "doctor": "List the sandbox's protections and the toolchains here.",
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
        command: click.Command = import_module(f"arena.cli.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(10), summary) for name, summary in section.items()])


@click.group(
    "arena",
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(__version__, message="arena %(version)s")
@click.pass_context
def arena(context: click.Context) -> None:
    """A harness for bot competitions. To begin: arena new me.py

    From there to a published table:

    \b
      arena submit me.py
      arena run me greedy random
      arena publish site
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def run_command(arguments: Sequence[str]) -> int:
    """Returns the exit code."""
    outside = in_command.set(True)
    try:
        refuse_repeated_flags(arena, arguments)
        with arena.make_context("arena", list(arguments)) as context:
            arena.invoke(context)
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt, BaseExceptionGroup) as error:
        return exit_code_for(first_of(error))
    finally:
        in_command.reset(outside)
    return 0


def main() -> None:
    if sys.platform == "win32":
        click.echo(f"arena: {NEEDS_WSL}", err=True)
        sys.exit(FAILURE)
    stop_on_signals()
    outlive_readers()
    if sys.argv[1:2] != ["rate"]:  # That inverts a large matrix, and has no league beside it.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and the cores are for the bots.
    gc.set_threshold(50_000)  # Searching new modules for garbage, now and at exit, adds a third to a short command.
    code = run_command(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
