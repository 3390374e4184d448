"""Competitors who enter the same unchanged starter are not accused of copying."""

from pathlib import Path

import pytest

from arena.programs.starters import LANGUAGES, is_starter, starter_files

STARTER_OF_RELEASE_1_1 = Path(__file__).parents[1] / "fixtures/starter-1.1.py"


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_starter_is_recognised_until_it_is_edited(language):
    files = starter_files(language)
    assert is_starter(files), "Add the new starter's digest to arena/programs/starters.py."
    assert not is_starter({name: content + b"\n" for name, content in files.items()})


def test_the_audit_ignores_a_starter_from_an_earlier_release(arena):
    for name in ("ada", "bo"):
        arena.submit(STARTER_OF_RELEASE_1_1, name=name, competitor=name)
    assert arena.api.audit().findings == []
