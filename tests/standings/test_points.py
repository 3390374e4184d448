"""Points, and the files that Canvas and Moodle import."""

import pytest

from arena.league.competitors import get_or_add_competitor
from arena.league.database import LeagueDatabase
from arena.league.students import Contact, update_contact
from arena.league.uploads import StoredUpload, add_upload
from tests.support.games import enter_unchecked, throwers

CONTACTS = {
    "Best": Contact("501", "", "best@example.org"),
    "=Middle": Contact("502", "", "middle@example.org"),
    "Worst": Contact("503", "", "worst@example.org"),
    "Absent": Contact("504", "", "absent@example.org"),
    "Unknown": Contact("", "1"),
}


@pytest.fixture
def course(arena):
    """Three students have played, with the organiser's bot `par` as good as the one in the middle."""
    best, middle, worst, _ = throwers(arena, 9, 5, 0, 7)
    with LeagueDatabase(arena.league, create=True) as league:
        for name, contact in CONTACTS.items():
            update_contact(league, get_or_add_competitor(league, name).id, contact)
    for script, student in (best, "Best"), (middle, "=Middle"), (worst, "Worst"):
        enter_unchecked(arena, script, student)
    enter_unchecked(arena, middle, name="par")
    arena.run(game="throw.py", deals=40, seed="points")
    return arena


def points(arena, **options):
    return {row.competitor: row.points for row in arena.api.standings(**options).rows}


def test_points_go_by_rank_or_by_beating_a_bot(course):
    assert points(course, points=(4, 10)) == {"Best": 10, "=Middle": 7, "Worst": 4, "Absent": None, "Unknown": None}
    by_beating = points(course, points="2.5-5", beats="par")
    assert by_beating == {"Best": 5, "=Middle": None, "Worst": 2.5, "Absent": None, "Unknown": None}
    course.api.disqualify("e9")
    assert points(course, points="4-10") == {"=Middle": 10, "Worst": 4, "Best": 0, "Absent": None, "Unknown": None}


def test_a_submission_that_has_not_played_gets_nothing_from_the_one_before(course):
    new = enter_unchecked(course, "e7.py", "Best", "e9")
    rows = {row.competitor: row for row in course.api.standings(points=10, beats="par").rows}
    best = rows["Best"]
    assert (best.version, best.status, best.beats) == (new.short, "not played", "undecided")
    assert (best.rank, best.elo, best.points, best.games) == (None, None, None, 0) and rows["=Middle"].rank == 1
    assert "has not played: Best." in course.refuses("standings", "--points", 10)  # The others would move up.
    earlier = course.api.standings(points=10, tournament=1).rows[0]
    assert (earlier.competitor, earlier.status, earlier.points) == ("Best", "replaced", 10)
    enter_unchecked(course, "e9.py", "Best")  # Going back to the version that played brings its row back.
    assert points(course, points=10)["Best"] == 10


def test_the_file_for_canvas_has_only_decided_grades_of_students_with_a_canvas_id(course):
    done = course("standings", "--points", "10", "--beats", "par", "--format", "canvas", "--assignment", "Cup (9)")
    assert done.stdout == "Student,ID,Section,Cup (9)\nBest,501,,10\nWorst,503,,0\n"
    assert "or grade these by hand: =Middle." in done.stderr
    assert "grade it by hand: Absent; Unknown." in done.stderr
    enter_unchecked(course, "e7.py", "Unknown")
    course.run(deals=1)
    assert "no Canvas id for them: Unknown." in course("standings", "--points", "10", "--format", "canvas").stderr


def test_the_file_for_moodle_goes_by_email_and_keeps_names_as_text(course):
    gradebook = course.api.gradebook("Moodle", points=5)
    assert gradebook.left_out == ["Absent", "Unknown"] and gradebook.csv.splitlines() == [
        "Student,Email address,Bot contest",
        "Best,best@example.org,5",
        "'=Middle,middle@example.org,2.5",
        "Worst,worst@example.org,0",
    ]
    lines = course("standings", "--points", "5", "--format", "csv").stdout.splitlines()
    assert lines[0].endswith(",id,email,username,late,team,points") and lines[1].endswith(
        ",501,best@example.org,,,,5.0"
    )


def test_a_finals_points_leave_out_those_who_missed_it(course):
    course.run("e9", "e5", final=True, deals=20)
    assert [*points(course, points=10, tournament=2).values()] == [10, 0, None, None, None]


def test_an_upload_that_waits_for_its_check_is_the_latest_submission(course):
    with LeagueDatabase(course.league) as league:
        for number, (student, bot) in enumerate({"Best": "e9", "Absent": "new"}.items()):
            add_upload(
                league, StoredUpload(number, get_or_add_competitor(league, student).id, 0, bot, "a.py", b"", "{}"), 9
            )
    rows = {row.competitor: row for row in course.api.standings(points=10, beats="par").rows}
    assert {(rows[one].status, rows[one].rank, rows[one].points) for one in ("Best", "Absent")} == {
        ("not played", None, None)
    }
    assert "has not played: Absent; Best." in course.refuses("standings", "--points", 10)


def test_bad_requests_for_points(course):
    for flags, words in {
        "--format canvas": "Add --points 10",
        "--points 7,5": "such as 4-10 or 2.5-5",
        "--points 10 --by bot": "Leave out --by",
        "--points 10 --assignment Cup": "Add --format canvas",
    }.items():
        assert words in course.refuses("standings", *flags.split())
    enter_unchecked(course, "e7.py", "Unknown")
    course.run(deals=1)
    for name in list(CONTACTS)[:4]:
        course.api.forget(name)
    assert "with Canvas's gradebook as the roster" in course.refuses("standings", "--points", "1", "--format", "canvas")


def test_ranks_that_cannot_be_compared_give_no_points(arena):
    for number, script in enumerate(throwers(arena, 1, 2, 3, 4)):
        enter_unchecked(arena, script, f"Student {number}")
    for pair in ("e1", "e2"), ("e3", "e4"):
        arena.run(*pair, game="throw.py", deals=2)
    assert "ranks cannot be compared" in arena.refuses("standings", "--points", "10")
