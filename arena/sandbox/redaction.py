"""Keeping the values of granted variables out of all that a bot says."""

from collections.abc import Mapping

_PIECE = 8  # A run of this many characters is hidden on its own, since a log may be cut in the middle of a value.
_WORD = 4  # A shorter value, such as the 1 of DEBUG=1, is hidden only where it stands alone.


class Redactor:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self._names = {
            value[start : start + _PIECE]: name
            for name, value in variables.items()
            for start in range(max(len(value) - _PIECE, 0) + 1)
            if value
        }
        self._lengths = sorted(set(map(len, self._names)), reverse=True)

    def __call__(self, text: str) -> str:
        """With `[NAME]` in place of each value."""
        if not self._names:
            return text
        parts, shown_from = [], 0
        for start in range(len(text)):
            for length in self._lengths:
                if name := self._names.get(text[start : (end := start + length)]):
                    if length < _WORD and (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
                        continue
                    if start >= shown_from:
                        parts.append(f"{text[shown_from:start]}[{name}]")
                    shown_from = max(shown_from, end)
                    break
        return "".join(parts) + text[shown_from:]
