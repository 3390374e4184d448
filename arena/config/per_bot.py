"""Reading the settings that are for one bot: its grants and its params. Each parser's error is a whole sentence."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import isfinite
from typing import Any, NamedTuple

from arena.errors import BadInputError

EVERY_BOT = "*"
_MOST_CHARACTERS = 2**16  # Of one param's value, as JSON.
_GRANTS = "processes, network or env:NAME"


class Grant(NamedTuple):
    bot: str
    what: str  # processes, network or env:NAME.

    @property
    def variable(self) -> str:
        """The NAME of env:NAME. Empty for the others."""
        return self.what.partition(":")[2]


class Param(NamedTuple):
    bot: str
    key: str
    value: str  # As JSON.


def _items(given: Any, form: str) -> Iterator[tuple[str, Any]]:
    """From a map, or from texts with `=` in them. A message never quotes a value, which may be a secret."""
    if isinstance(given, Mapping):
        yield from ((str(target).strip(), value) for target, value in given.items())
        return
    for text in given if isinstance(given, list | tuple) else [given]:
        if not isinstance(text, str) or not re.match(r".+=", text, re.S):
            raise BadInputError(f"takes {form}.")
        split = text.index("=", 1)
        yield text[:split].strip(), _Typed(text[split + 1 :].strip())


class _Typed(str):
    """A value that was typed after `=`, so that its type is yet to be told."""


def parse_grants(given: Any) -> tuple[Grant, ...]:
    form = f"BOT=WHAT, such as me=network. WHAT is {_GRANTS}"
    grants = []
    for bot, value in _items(given, form):
        for text in value if isinstance(value, list | tuple) else [value]:
            if not isinstance(text, str):
                raise BadInputError(f"takes {form}.")
            if "=" in text:
                raise BadInputError("takes a variable's name alone, as in me=env:API_KEY. Set its value in the shell.")
            grants += [Grant(bot, _grant(word.strip())) for word in text.split(",")]
    return tuple(grants)


def _grant(word: str) -> str:
    if word.lower() in ("processes", "network"):
        return word.lower()
    if found := re.fullmatch(r"(?i:env): *([A-Za-z_]\w*)", word, re.ASCII):
        return f"env:{found[1]}"
    if word.lower().startswith("env"):
        raise BadInputError("takes a variable's name after env:, with no $, as in me=env:API_KEY.")
    shown = f'"{word}"' if re.fullmatch("[A-Za-z]?[a-z]{0,15}", word) else "that"
    raise BadInputError(f"cannot open {shown}. Choose from: {_GRANTS}.")


def parse_params(given: Any) -> tuple[Param, ...]:
    form = "BOT.KEY=VALUE, such as me.depth=3"
    params = []
    for target, value in _items(given, form):
        bot, _, key = target.rpartition(".")
        entries = {key: value}
        if isinstance(value, Mapping):
            bot, entries = target, dict(value)
        if not bot or not all(isinstance(key, str) and key and key.isprintable() for key in entries):
            raise BadInputError(f'takes {form}, and "{target[:80]}" lacks the bot or the key.')
        params += [Param(bot, key, _as_json(f"{bot}.{key}", one)) for key, one in entries.items()]
    return tuple(params)


def _as_json(target: str, value: Any) -> str:
    try:
        value = _read(value) if isinstance(value, _Typed) else value
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=lambda one: one.tolist())  # For NumPy.
        json.loads(text.encode(), parse_int=_checked_whole)
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise BadInputError(
            f"cannot send the value of {target}. Give text, true or false, a finite number of up to 64 bits, or a list"
            " or a map of those."
        ) from None
    if len(text) > _MOST_CHARACTERS or text.count("[") + text.count("{") > 256:
        raise BadInputError(f"cannot send the value of {target}, which is too large. Put it in a file of the bot's.")
    return text


def _checked_whole(digits: str) -> None:
    if not -(2**63) <= int(digits) < 2**64:
        raise ValueError(digits)


def _read(text: str) -> Any:
    """As JSON or as people write a number, and else as the text that it is."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"[-+]?(0|[1-9]\d*(_\d{3})*)", text, re.ASCII):
        return int(text)
    if re.fullmatch(r"[-+]?(\d+\.\d*|\.\d+|0|[1-9]\d*)([eE][-+]?\d+)?", text, re.ASCII):
        return float(text)
    with suppress(ValueError):
        if not isinstance(value := json.loads(text), float) or isfinite(value):
            return value
    return str(text)
