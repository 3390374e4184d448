"""Actions that cannot be listed: which data may be one, and the JSON in which it is recorded.

A game is always given an action as it is read back from that JSON. So play and replay agree, in any language.
"""

import json
from contextlib import suppress
from math import isfinite
from typing import Any, Protocol

ACTION_BYTES = 64 * 1024
SEAT_BYTES = 4 * 1024 * 1024  # Of all that one seat's bot plays in one game.
NESTING = 32
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


class UnreadError(ValueError):
    """`validate` tripped over an action, where it should have refused it."""


class _Validator(Protocol):
    def validate(self, seat: int, action: Any) -> object: ...


def encode_valid(game: _Validator, seat: int, action: object) -> bytes:
    """Raises `ValueError`, with the reason, unless the action is plain data within the limits that the game accepts."""
    _check_plain(action, NESTING)
    try:
        data = _encode(action).encode()
    except UnicodeEncodeError:
        raise ValueError("its text holds half of a character") from None
    if len(data) > ACTION_BYTES:
        raise ValueError(f"it takes {len(data):,} bytes as JSON, and the limit is {ACTION_BYTES:,}")
    try:
        verdict = game.validate(seat, decode_action(data))
    except (ValueError, NameError, ImportError, OSError):  # A refusal, or an error that no bot is to blame for.
        raise
    except Exception as error:  # One bot's nonsense must not stop a tournament.
        raise UnreadError(f"the game cannot read it ({type(error).__name__}: {error})") from error
    if verdict is False:
        raise ValueError("the game gives no reason")
    return data


def decode_action(data: bytes) -> Any:
    return json.loads(data)


def _check_plain(data: object, levels: int) -> None:
    if isinstance(data, dict | list | tuple):
        if not levels:
            raise ValueError(f"it is nested more than {NESTING} deep")
        if isinstance(data, dict) and not all(isinstance(key, str) or type(key) is int for key in data):
            raise ValueError("the keys of a map must be text or whole numbers")
        for item in data.values() if isinstance(data, dict) else data:
            _check_plain(item, levels - 1)
    elif isinstance(data, int | float):
        if not (abs(data) < 2**63 if isinstance(data, int) else isfinite(data)):
            raise ValueError("a number must be finite, and a whole number must fit in 64 bits")
    elif not (data is None or isinstance(data, str)):
        raise ValueError(f"it holds a value of type {type(data).__name__}, which is not plain data")


def encode_typed(game: _Validator, seat: int, typed: str) -> bytes:
    """Encode an action that a person typed, as JSON or else as plain text. Raise `ValueError` if it is not valid."""
    readings, reasons = [typed], []
    with suppress(ValueError, RecursionError):
        readings.insert(0, json.loads(typed))
    for action in readings:
        try:
            return encode_valid(game, seat, action)
        except ValueError as error:
            reasons.append(str(error))
    how = "That is not JSON, and as text it" if len(readings) == 1 and typed.startswith(("[", "{")) else "That"
    raise ValueError(f"{how} is not valid: {reasons[0]}")
