"""Helpers for comparing the current output with that of an earlier release."""

import json

import pytest


def printed(arena, command):
    """Run a command with `--format json`, and return its output as a list of parsed documents."""
    text = arena(*command.split(), "--format", "json").stdout
    return [json.loads(piece) for piece in (text.splitlines() if command.startswith("games") else [text])]


def within(old, new):
    """Return whether the JSON value `new` matches `old`, allowing added keys and small differences in floats."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == (pytest.approx(new, abs=0.01) if isinstance(new, float) else new)
