"""Refusing a flag that is given twice with different values. Click would keep the last value and drop the others."""

from collections.abc import Sequence
from copy import copy

import click

from arena.errors import BadInputError

_KEYED_FLAGS = ("--set", "--param")  # Each is KEY=VALUE. It may be repeated, but a key takes only one value.


def refuse_repeated_flags(command: click.Command, arguments: Sequence[str]) -> None:
    """Raise `BadInputError` if the arguments of a command, or of its subcommand, give one flag two values."""
    options = [copy(one) for one in command.params if isinstance(one, click.Option)]
    single = {one.name for one in options if not one.multiple}
    for option in options:
        option.multiple = True
    collector = click.Command(command.name, params=[*options], add_help_option=False)
    context = click.Context(collector, allow_interspersed_args=not isinstance(command, click.Group))
    try:
        given, rest, _ = collector.make_parser(context).parse_args([*arguments])
    except click.UsageError:  # The command's own parser reports it, or shows the help.
        return
    for option in options:
        values, flag = given.get(option.name or ""), option.opts[0]
        if not isinstance(values, list):
            continue
        # The messages show no value, because it may be a secret.
        if option.name in single and len(set(values)) > 1:
            if option.secondary_opts:
                raise BadInputError(f"{flag} and {option.secondary_opts[0]} contradict each other. Give one of them.")
            raise BadInputError(
                f"{flag} takes one value, and was given {len(set(values))} different ones. Give it once."
            )
        if flag in _KEYED_FLAGS and (key := _key_with_two_values(values)):
            raise BadInputError(f'{flag} gives "{key}" more than one value. Give it once.')
    if isinstance(command, click.Group) and rest and (subcommand := command.get_command(context, rest[0])):
        refuse_repeated_flags(subcommand, rest[1:])


def _key_with_two_values(texts: Sequence[object]) -> str | None:
    seen: dict[str, str] = {}
    for text in texts:
        key, equals, value = (part.strip() for part in str(text).partition("="))
        if equals and not value.startswith("{") and seen.setdefault(key, value) != value:  # Maps are merged.
            return key
    return None
