"""Validate and encode free-form actions, which a game uses when it cannot list its legal actions.

A free-form action is plain data, and is recorded as JSON. The game always receives the action as decoded from that
JSON. So a replay matches the original game, whatever language the bot is written in.
"""

import json
from contextlib import suppress
from math import isfinite
from typing import Any, Protocol

MAX_ACTION_BYTES = 64 * 1024
MAX_SEAT_ACTION_BYTES = 4 * 1024 * 1024  # The limit on all the actions of one seat's bot in one game.
MAX_NESTING_DEPTH = 32
_encode_compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


class ValidatorCrashError(ValueError):
    """An error for an action on which the game's `validate` crashed, when it should have raised `ValueError`."""


class _ActionValidator(Protocol):
    """The part of `Game` that validates a free-form action."""

    def validate(self, seat: int, action: Any) -> object: ...


def encode_valid(game: _ActionValidator, seat: int, action: object) -> bytes:
    """Validate a free-form action, and return it encoded as JSON.

    Raise `ValueError`, with the reason, if the action is not plain data, exceeds a limit, or is refused by the game.
    """
    _require_plain_data(action, MAX_NESTING_DEPTH)
    try:
        data = _encode_compact_json(action).encode()
    except UnicodeEncodeError:
        raise ValueError("its text has a lone surrogate, which is not valid Unicode") from None
    if len(data) > MAX_ACTION_BYTES:
        raise ValueError(f"it takes {len(data):,} bytes as JSON, and the limit is {MAX_ACTION_BYTES:,}")
    try:
        verdict = game.validate(seat, decode_action(data))
    except (ValueError, NameError, ImportError, OSError):  # The game refused it, or the error is no bot's fault.
        raise
    except Exception as error:  # One bot's malformed action must not stop a tournament.
        raise ValidatorCrashError(f"the game cannot read it ({type(error).__name__}: {error})") from error
    if verdict is False:
        raise ValueError("the game gives no reason")
    return data


def decode_action(data: bytes) -> Any:
    return json.loads(data)


def _require_plain_data(data: object, levels: int) -> None:
    """Raise `ValueError` unless the data fits in JSON and is nested at most `levels` deep."""
    if isinstance(data, dict | list | tuple):
        if not levels:
            raise ValueError(f"it is nested more than {MAX_NESTING_DEPTH} deep")
        if isinstance(data, dict) and not all(isinstance(key, str) or type(key) is int for key in data):
            raise ValueError("the keys of a map must be text or whole numbers")
        for item in data.values() if isinstance(data, dict) else data:
            _require_plain_data(item, levels - 1)
    elif isinstance(data, int | float):
        if not (abs(data) < 2**63 if isinstance(data, int) else isfinite(data)):
            raise ValueError("a number must be finite, and a whole number must fit in 64 bits")
    elif not (data is None or isinstance(data, str)):
        raise ValueError(f"it holds a value of type {type(data).__name__}, which is not plain data")


def encode_typed(game: _ActionValidator, seat: int, typed: str) -> bytes:
    """Encode an action that a person typed, as JSON or else as plain text. Raise `ValueError` if it is not valid."""
    readings, reasons = [typed], []
    with suppress(ValueError, RecursionError):
        readings.insert(0, json.loads(typed))
    for action in readings:
        try:
            return encode_valid(game, seat, action)
        except ValueError as error:
            reasons.append(str(error))
    subject = "That is not JSON, and as text it" if len(readings) == 1 and typed.startswith(("[", "{")) else "That"
    raise ValueError(f"{subject} is not valid: {reasons[0]}")
