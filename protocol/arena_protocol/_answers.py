"""What a bot's function returned or raised, as a message."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TEXT_LIMIT = 8_000  # Characters of log or traceback in one answer; well within the limit on a message.


def with_log(answer: dict[str, Any], printed: list[str]) -> dict[str, Any]:
    return answer | {"log": "".join(printed)[:_TEXT_LIMIT]} if printed else answer


def answer_with(action: Any, n: int, is_free_form: bool) -> dict[str, Any]:
    try:
        return {"type": "act", "n": n, "action": plain(action) if is_free_form else packable(action)}
    except (TypeError, RecursionError) as error:
        return {"type": "error", "n": n, "message": f"returned an action that cannot be sent: {error}"}


def plain(action: Any) -> Any:
    """A free-form action, in a form that can be sent. Raises `TypeError` if it is not plain data."""
    if hasattr(action, "tolist"):  # Such as numpy's arrays and numbers.
        action = action.tolist()
    if isinstance(action, list | tuple):
        return [plain(item) for item in action]
    if isinstance(action, dict):
        return {_key(plain(key)): plain(value) for key, value in action.items()}
    if isinstance(action, int) and abs(action) >= 2**63:
        return float("inf")
    if action is None or isinstance(action, str | int | float):
        return action
    kind = type(action).__name__
    raise TypeError(f"it holds a value of type {kind}. Use only None, bool, int, float, str, list, tuple and dict.")


def _key(key: Any) -> Any:
    if not isinstance(key, str | int):
        raise TypeError(f"it has the key {key!r:.80}. Use only str and int for keys.")
    return key


def packable(action: Any) -> Any:
    """What was returned for a listed turn, in a form that can be sent. The arena judges whether it is legal."""
    if action is None or isinstance(action, bool | float):
        return action
    if isinstance(action, str):
        return action[:_TEXT_LIMIT]
    try:
        index = action.__index__()  # Such as numpy's integers.
    except (AttributeError, TypeError):
        return repr(action)[:200]
    return index if abs(index) < 2**53 else float("inf")


def quit_the_debugger(error: SystemExit) -> bool:
    """Since Python 3.14, pdb exits where it used to raise BdbQuit."""
    from traceback import walk_tb

    return [frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__)][-1] == "pdb"


def traceback_of(error: BaseException) -> str:
    from traceback import format_exception

    frames = error.__traceback__
    return "".join(format_exception(type(error), error, frames and frames.tb_next))[-_TEXT_LIMIT:]
