import pytest

from arena.disk import atomic_path


def test_a_folder_appears_only_when_it_is_whole(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_path(tmp_path / "bot") as draft:
        draft.mkdir()
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_of_two_that_make_one_folder_the_first_to_finish_wins(tmp_path):
    with atomic_path(tmp_path / "bot") as slow, atomic_path(tmp_path / "bot") as quick:
        for draft, name in ((slow, "slow"), (quick, "quick")):
            draft.mkdir()
            (draft / name).touch()
    assert [str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*")] == ["bot", "bot/quick"]
