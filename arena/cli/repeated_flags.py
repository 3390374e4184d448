"""Refusing a second `--bot` and the like. Click would keep the last value and drop the others.

A setting may be given again, because scripts rely on a later value overriding an earlier one.
"""

from collections.abc import Sequence
from copy import copy

import click

from arena.errors import BadInputError

_CHOOSE_ONE = {"--bot", "--beats", "--tournament", "--seat", "--competitor", "--name", "--assignment"}


def refuse_repeated_flags(command: click.Command, arguments: Sequence[str]) -> None:
    """Raise `BadInputError` if a command or its subcommand is told to choose two things with a flag that takes one."""
    options = [copy(one) for one in command.params if isinstance(one, click.Option)]
    single = [one for one in options if one.opts[0] in _CHOOSE_ONE and not one.multiple]
    for option in single:
        option.multiple = True
    collector = click.Command(command.name, params=[*options], add_help_option=False)
    context = click.Context(collector, allow_interspersed_args=not isinstance(command, click.Group))
    try:
        given, rest, _ = collector.make_parser(context).parse_args([*arguments])
    except click.UsageError:  # The command's own parser reports it, or shows the help.
        return
    for option in single:
        if isinstance(values := given.get(option.name or ""), list) and len(set(values)) > 1:
            raise BadInputError(
                f"{option.opts[0]} takes one value, and was given {len(set(values))}. Run the command once for each."
            )
    if isinstance(command, click.Group) and rest and (subcommand := command.get_command(context, rest[0])):
        refuse_repeated_flags(subcommand, rest[1:])
