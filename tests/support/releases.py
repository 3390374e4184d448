"""Holding today's output to that of a release."""

import json

import pytest


def printed(arena, command):
    """A command's JSON, as a list of its documents."""
    text = arena(*command.split(), "--format", "json").stdout
    return [json.loads(piece) for piece in (text.splitlines() if command.startswith("games") else [text])]


def within(old, new):
    """Later releases may add keys."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == (pytest.approx(new, abs=0.01) if isinstance(new, float) else new)
