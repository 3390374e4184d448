"""The warnings of a grade sheet whose rows could be misread."""

import pytest

from tests.support.games import COIN, enter_unchecked


@pytest.fixture
def course(arena):
    arena.write("coin.py", COIN)
    enter_unchecked(arena, arena.bot("sound.py"), "Sound, Student")
    enter_unchecked(arena, arena.bot("broken.py", "return 1 / 0"), "Broken")
    enter_unchecked(arena, arena.bot("third.py", "return turn.legal[1]"), "Third")
    arena.run(game="coin.py", deals=12, also="greedy")
    return arena


def sheet(arena):
    table = arena.api.standings(by="competitor", beats="greedy")
    return {row.competitor: (row.status, row.beats) for row in table.rows}, " ".join(table.caveats)


def test_a_bot_that_is_mended_or_new_is_not_graded_before_it_plays(course):
    assert sheet(course)[0]["Broken"] == ("withdrawn", "no")
    enter_unchecked(course, course.bot("broken.py"), "Broken")
    enter_unchecked(course, course.bot("new.py"), "Late")
    rows, caveats = sheet(course)
    assert rows["Broken"] == rows["Late"] == ("not played", "undecided")
    assert "has not played here: Broken; Late." in caveats


def test_faults_are_those_of_the_games_that_count_and_a_stand_ins_score_is_marked(course):
    course.api.disqualify("third")
    table = course.api.standings()
    (broken,) = (row for row in table.rows if row.bot == "broken")
    assert broken.faults == broken.games > 0
    assert any("Do not rely on the scores of broken. After" in note for note in table.notes)


def test_a_students_name_in_another_order_makes_no_second_student(course):
    for command in (("submit", "sound.py", "--name", "b", "--competitor"), ("league", "forget")):
        assert 'Did you mean "Sound, Student"' in course.refuses(*command, "student sound")
