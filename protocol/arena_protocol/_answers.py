"""Turn what a bot's function returned or raised into a protocol message."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_TEXT_CHARS = 8_000  # The limit on the log or traceback in one answer. It is well below a message's limit.


def with_log(answer: dict[str, Any], printed: list[str]) -> dict[str, Any]:
    """Return the answer with the bot's printed output added under the key "log", if it printed anything."""
    return answer | {"log": "".join(printed)[:_MAX_TEXT_CHARS]} if printed else answer


def answer_with(action: Any, n: int, is_free_form: bool) -> dict[str, Any]:
    """Return the "act" message for turn number `n`, or an "error" message if the action cannot be sent."""
    try:
        return {"type": "act", "n": n, "action": to_plain_data(action) if is_free_form else to_sendable_action(action)}
    except (TypeError, RecursionError) as error:
        return {"type": "error", "n": n, "message": f"returned an action that cannot be sent: {error}"}


def to_plain_data(action: Any) -> Any:
    """Convert a free-form action to plain data that can be sent. Raise `TypeError` if it holds any other type."""
    if hasattr(action, "tolist"):  # This covers NumPy's arrays and numbers.
        action = action.tolist()
    if isinstance(action, list | tuple):
        return [to_plain_data(item) for item in action]
    if isinstance(action, dict):
        return {_require_str_or_int_key(to_plain_data(key)): to_plain_data(value) for key, value in action.items()}
    if isinstance(action, int) and abs(action) >= 2**63:
        return float("inf")
    if action is None or isinstance(action, str | int | float):
        return action
    kind = type(action).__name__
    raise TypeError(f"it holds a value of type {kind}. Use only None, bool, int, float, str, list, tuple and dict.")


def _require_str_or_int_key(key: Any) -> Any:
    if not isinstance(key, str | int):
        raise TypeError(f"it has the key {key!r:.80}. Use only str and int for keys.")
    return key


def to_sendable_action(action: Any) -> Any:
    """Convert what a bot returned in a turn with listed actions to a value that msgpack can send.

    The value need not be legal. Arena checks that.
    """
    if action is None or isinstance(action, bool | float):
        return action
    if isinstance(action, str):
        return action[:_MAX_TEXT_CHARS]
    try:
        index = action.__index__()  # This covers NumPy's integers.
    except (AttributeError, TypeError):
        return repr(action)[:200]
    return index if abs(index) < 2**53 else float("inf")


def is_debugger_exit(error: SystemExit) -> bool:
    """Return whether this `SystemExit` came from quitting pdb. Before Python 3.14, pdb raised `BdbQuit` instead."""
    from traceback import walk_tb

    return [frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__)][-1] == "pdb"


def traceback_of(error: BaseException) -> str:
    """Format the traceback of an error in a bot, without the kit's own frame. A long one is cut to its last part."""
    from traceback import format_exception

    frames = error.__traceback__
    return "".join(format_exception(type(error), error, frames and frames.tb_next))[-_MAX_TEXT_CHARS:]
