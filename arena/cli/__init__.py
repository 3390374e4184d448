"""The `arena` command: it parses flags, calls the rest of Arena, and prints the result.

Read this file first. It lists the subcommands and runs one of them. Each subcommand is the attribute `command` of the
module with its name, such as `run.py`. That module is imported only when it is needed, so that `arena --help` answers
at once. The docstring of a subcommand is its `--help` text.

Three modules are shared by the subcommands. `flags.py` declares the common flags and lays out the help. `progress.py`
shows progress and warnings on stderr. `exits.py` turns errors and signals into a message and an exit code.
"""

import gc
import os
import sys
from collections.abc import Sequence
from copy import copy
from importlib import import_module

import click

from arena.cli.exits import FAILURE, report_error, stop_on_signals
from arena.errors import NEEDS_WSL, BadInputError, unwrap_exception_group
from arena.hints import in_command, unknown
from arena.streams import tolerate_closed_output
from arena.version import __version__

# The subcommands with their summaries, under the headings of `arena --help`.
COMMANDS = {
    "Write a bot": {
        "new": "Create a starter bot, a tournament file or an example.",
        "rules": "Show a game's options, view, actions and events.",
        "check": "Play a few games with a bot and report any problems.",
        "compare": "Play until it is clear which of two bots is stronger.",
        "review": "Find the habits that cost a bot most in its games.",
        "tune": "Search for the best values of a bot's parameters.",
        "replay": "Show a recorded game, debug a bot on it, or verify records.",
        "play": "Play a game against bots yourself.",
        "submit": "Check a bot and enter it in the competition.",
    },
    "Run a competition": {
        "contest": "Show or change the competition's stored settings.",
        "run": "Play a tournament, then print the standings.",
        "status": "Show the running tournament and the earlier ones.",
        "bots": "List the bots and their versions.",
        "retire": "Leave a bot out of future tournaments.",
        "league": "Look for cheating, make rulings, erase data or back up.",
        "logs": "Show what a bot's processes printed.",
        "token": "Issue, revoke or list access tokens and invitations.",
        "serve": "Serve the live web site and accept uploads of bots.",
        "cluster": "Set up several machines to play tournaments together.",
        "doctor": "Check that this machine can build, run and sandbox bots.",
    },
    "Read the results": {
        "standings": "Print the bots' ranks and ratings.",
        "games": "List the recorded games.",
        "publish": "Write the results as a static web site.",
        "rate": "Rate players from a file of results from outside Arena.",
    },
    "Add a game": {"check-game": "Test a game's code and report any problems."},
}
_SINGLE_VALUE_FLAGS = {"--bot", "--beats", "--tournament", "--seat", "--competitor", "--name", "--assignment"}


class _LazyCommandGroup(click.Group):
    """The group of all subcommands, which imports a subcommand only when it is asked for."""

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
    cls=_LazyCommandGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(__version__, message="arena %(version)s")
@click.pass_context
def arena(context: click.Context) -> None:
    """Run competitions between game-playing programs (bots): test them, play tournaments and publish the results.

    Arena stores bots, games and settings in a directory called the league, which is ./league by default. For the
    details of a command, run `arena COMMAND --help`.

    \b
    Example, from a first bot to a web site with the standings:
      arena new me.py
      arena submit me.py
      arena run me greedy random
      arena publish site
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def _refuse_repeated_flags(command: click.Command, arguments: Sequence[str]) -> None:
    """Raise `BadInputError` if a flag that chooses one thing, such as `--bot`, is given two different values.

    Click would silently use the last value. A setting may still be repeated, because scripts rely on a later value
    overriding an earlier one. The flags of subcommands are checked too.
    """
    options = [copy(one) for one in command.params if isinstance(one, click.Option)]
    single = [one for one in options if one.opts[0] in _SINGLE_VALUE_FLAGS and not one.multiple]
    for option in single:
        option.multiple = True
    collector = click.Command(command.name, params=[*options], add_help_option=False)
    context = click.Context(collector, allow_interspersed_args=not isinstance(command, click.Group))
    try:
        given, rest, _ = collector.make_parser(context).parse_args([*arguments])
    except click.UsageError:  # The command's own parser will report the error, or show the help.
        return
    for option in single:
        if isinstance(values := given.get(option.name or ""), list) and len(set(values)) > 1:
            raise BadInputError(
                f"{option.opts[0]} takes one value, and was given {len(set(values))}. Run the command once for each."
            )
    if isinstance(command, click.Group) and rest and (subcommand := command.get_command(context, rest[0])):
        _refuse_repeated_flags(subcommand, rest[1:])


def run_command(arguments: Sequence[str]) -> int:
    """Run the `arena` command with these arguments, print any error, and return the exit code."""
    context_token = in_command.set(True)
    try:
        _refuse_repeated_flags(arena, arguments)
        with arena.make_context("arena", list(arguments)) as context:
            arena.invoke(context)
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt, BaseExceptionGroup) as error:
        return report_error(unwrap_exception_group(error))
    finally:
        in_command.reset(context_token)
    return 0


def main() -> None:
    """Set up this process's signals and output streams, run the command in `sys.argv`, and exit with its code."""
    if sys.platform == "win32":
        click.echo(f"arena: {NEEDS_WSL}", err=True)
        sys.exit(FAILURE)
    stop_on_signals()
    tolerate_closed_output()
    if sys.argv[1:2] != ["rate"]:  # `arena rate` needs threads to invert a large matrix, and runs no bots.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Idle OpenBLAS threads spin on cores that the bots need.
    # Collect garbage less often. Scanning new modules, now and at exit, makes a short command a third slower.
    gc.set_threshold(50_000)
    code = run_command(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
