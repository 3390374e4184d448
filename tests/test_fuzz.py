"""A short run of scripts/fuzz, with no limit on time or memory."""

import pytest

from scripts.fuzz import READERS
from scripts.fuzz.cases import mutants

CASES = 300


@pytest.mark.slow
@pytest.mark.parametrize("name", READERS)
def test_a_reader_gives_a_result_or_its_own_clear_error(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reader = READERS[name]
    cases = CASES // reader.cost
    with reader.opened() as is_refused:
        assert not is_refused(reader.sample)
        assert 0 < sum(map(is_refused, mutants(reader.sample, cases, 0, 5000))) < cases


@pytest.mark.slow
@pytest.mark.parametrize("number", [b"30", b"1000"], ids=["a score", "a time limit"])
def test_a_huge_number_from_a_codingame_referee_gives_a_clear_error(number, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reader = READERS["referee's output, CodinGame"]
    with reader.opened() as is_refused:
        assert is_refused(reader.sample.replace(number, b"9" * 400))
