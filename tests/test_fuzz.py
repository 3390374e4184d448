"""A short run of scripts/fuzz.py, with no cap on time or memory."""

import pytest

from scripts.fuzz import READERS, is_refused, mutants

CASES = 300


@pytest.mark.slow
@pytest.mark.parametrize("name", READERS)
def test_a_reader_gives_a_result_or_its_own_clear_error(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reader = READERS[name]
    assert not is_refused(reader, reader.sample)
    assert 0 < sum(is_refused(reader, data) for data in mutants(reader.sample, CASES, 0, 5000)) < CASES
