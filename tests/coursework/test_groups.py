"""Tests of groups, drafts and lateness, from an export to the grade sheet."""

import pytest

from arena.league.bots import submitted
from arena.league.competitors import all_competitors, holder_of, issue_token
from arena.league.database import LeagueDatabase
from scripts.sample_class import zipped
from tests.server.conftest import Server
from tests.support.games import throwers
from tests.support.packages import declaring

pytestmark = pytest.mark.slow


@pytest.fixture
def submit(arena, monkeypatch):
    monkeypatch.setattr("arena.workbench.bot_check.games.GAMES", 2)
    scripts = [(arena.folder / script).read_bytes() for script in throwers(arena, *range(6))]
    arena.contest(game="throw.py")

    def submit(system, efforts, roster=None):
        """Submit an export whose files are bots that make these efforts. Return the results by student."""
        (arena.folder / "export.zip").write_bytes(zipped({name: scripts[one] for name, one in efforts.items()}))
        submit.report = arena._call(
            arena.api.submit_class, "export.zip", system, roster=roster and arena.write("roster.csv", roster)
        )
        submit.notes = " ".join(submit.report.notes)
        return {one.competitor: one for one in submit.report.students}

    return submit


def moodle(**efforts):
    return {f"{name}_assignsubmission_file/bot.py": effort for name, effort in efforts.items()}


def worksheet(*groups, first=1, status="Submitted for grading"):
    rows = [f"Participant {first + n},S{n + 1},s{n + 1}@example.org,{status},{one}" for n, one in enumerate(groups)]
    return "\n".join(["Identifier,Full name,Email address,Status,Group", *rows])


def field(arena):
    with LeagueDatabase(arena.league) as league:
        return {version.name for version in submitted(league)}


def teams(results):
    return [one.team and one.team.removesuffix(" (group)") for one in results.values()]


def sheet(arena):
    return {row.competitor: row for row in arena.api.standings(by="competitor").rows}


def test_a_moodle_group_has_one_bot_and_each_member_has_its_row(arena, submit):
    found = submit("moodle", moodle(Red_3=4, Blue_4=1), worksheet("Red", "Red", "Blue", "Green", "Default group"))
    assert teams(found) == ["Red", "Red", "Blue", "Green", None]
    assert [one.status for one in found.values()] == ["entered"] * 3 + ["missing"] * 2
    assert field(arena) == {found["S1"].bot, found["S3"].bot} and not any(one.identical_to for one in found.values())
    arena.run(deals=30)
    table = arena.api.standings(points=10)
    assert [(row.competitor, row.rank, row.points, row.email) for row in table.rows] == [
        ("S1", 1, 10, "s1@example.org"),
        ("S2", 1, 10, "s2@example.org"),
        ("S3", 2, 0, "s3@example.org"),
        ("S4", None, None, "s4@example.org"),
        ("S5", None, None, "s5@example.org"),
    ]
    assert table.head_to_head.shape == (5, 5) and table.head_to_head[0, 2] == table.head_to_head[1, 2] > 0

    again = submit("moodle", moodle(Red_3=5))  # The league knows the group without a roster.
    assert [(one.bot, one.status) for one in again.values()] == [(found["S1"].bot, "entered")]
    assert sheet(arena)["S2"].status == "not played"


def test_a_groups_id_is_never_taken_for_a_participants_number(arena, submit):
    export, no_groups = moodle(Red_2=4, Blue_3=1), worksheet("", "", "")
    found = submit("moodle", export, no_groups)
    assert [name for name, one in found.items() if one.version] == ["Blue", "Red"]
    assert "grading worksheet as the roster" in submit.notes
    mended = submit("moodle", export, worksheet("Red", "Red", "Blue"))
    assert [(one.bot, one.status) for one in mended.values()] == [
        (found[group].bot, "unchanged") for group in ("Red", "Red", "Blue")
    ]
    assert len(field(arena)) == 2


CANVAS_GROUPS = """name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
S1,501,,s1,A,Red_1,7,
S2,502,,s2,A,Red_1,7,
S3,503,,s3,A,Blue_1,8,
S4,504,,s4,A,,,
"""


def test_a_canvas_group_keeps_its_bot_when_another_member_hands_in(arena, submit):
    files = {"red_1_501_7001_bot.py": 1, "blue_1_503_7002_bot.py": 2, "s4_504_7003_bot.py": 3}
    found = submit("canvas", files, CANVAS_GROUPS)
    assert teams(found) == ["Red_1", "Red_1", "Blue_1", None] and len(field(arena)) == 3
    later = submit("canvas", {"red_1_LATE_502_7011_bot.py": 4}, CANVAS_GROUPS)
    assert [(one.bot, one.status, one.late) for one in later.values()][:2] == [(found["S1"].bot, "entered", True)] * 2
    arena.run(deals=1)
    assert {name: (row.id, row.username, row.late) for name, row in sheet(arena).items()} == {
        "S1": ("501", "s1", "yes"),
        "S2": ("502", "s2", "yes"),
        "S3": ("503", "s3", "no"),
        "S4": ("504", "s4", "no"),
    }


def test_tutorial_groups_share_nothing_until_the_column_is_called_team(arena, submit):
    export, roster = {"cup-s1/bot.py": 1, "cup-s3/bot.py": 2}, "username,{}\ns1,A\ns2,A\ns3,B"
    alone = submit("classroom", export, roster.format("group"))
    assert teams(alone) == [None] * 3 and 'rename the column "group" to "team"' in submit.notes
    together = submit("classroom", export, roster.format("team"))
    assert teams(together) == ["A", "A", "B"] and not any(one.identical_to for one in together.values())
    assert field(arena) == {together["s2"].bot, together["s3"].bot} and alone["s1"].bot in submit.notes

    assert submit("classroom", export | {"cup-s2/bot.py": 1})["s2"].status == "unchanged"
    clash = submit("classroom", export | {"cup-s2/bot.py": 3})["s1"]
    assert clash.status == "unreadable" and "s1 and s2 handed in different bots" in clash.report
    submit("classroom", export, "username,team\ns1,\ns2,\ns3,")
    assert field(arena) == {alone["s1"].bot, alone["s3"].bot}


def test_only_the_groups_that_hand_in_count_in_a_list_of_participants(submit):
    roster = 'Vorname,Nachname,Gruppen\nS,1,"Lab, Red"\nS,2,Red\nS,3,Lab\nS,4,"Blue, Red"'
    found = submit("moodle", moodle(Red_1=1, Blue_2=2), roster)
    assert teams(found) == ["Blue", "Red", "Red", None, None]
    assert 'in the groups Blue, Red. Add a column "team"' in found["S 4"].report


def test_an_older_moodle_copies_the_groups_files_for_each_member(arena, submit):
    found = submit("moodle", moodle(**{"Red-S1_1": 1, "Red-S2_2": 1}), worksheet("Red", "Red"))
    assert teams(found) == ["Red", "Red"] and len(field(arena)) == 1


def test_groups_whose_names_differ_only_in_punctuation_are_not_guessed(submit):
    found = submit("canvas", {"c_501_7001_bot.py": 1}, "name,group\nS1,C++\nS2,C#")
    assert "could be the group C++ or C#" in found["c (501)"].report and not found["S1"].version


def test_repositories_may_be_named_after_groups(submit):
    found = submit("classroom", {"cup-red-team/bot.py": 1}, "name,group_name\nS1,Red Team\nS2,Red Team")
    assert [(one.team, one.status) for one in found.values()] == [("Red Team (group)", "entered")] * 2


def test_the_roster_may_name_a_groups_bot(submit):
    found = submit("moodle", moodle(Red_1=1), "name,group,bot\nS1,Red,fox\nS2,Red,fox")
    assert [one.bot for one in found.values()] == ["fox", "fox"]


def test_a_student_who_changes_group_takes_their_token_and_an_empty_group_stops_playing(arena, submit):
    first = submit("moodle", moodle(Red_1=1, Blue_2=2), worksheet("Red", "Red", "Blue"))
    lines = [line.split(",") for line in arena("token", "issue", "--all").stdout.splitlines()[1:]]
    assert [(name, bot) for name, _, bot in lines] == [(name, one.bot) for name, one in first.items()]
    second = submit("moodle", moodle(Red_1=3), worksheet("Red", "Red", "Red", first=11))
    assert second["S3"].notes == ["was in Blue (group)"] and field(arena) == {first["S1"].bot}
    with LeagueDatabase(arena.league) as league:
        assert {holder_of(league, token).name for _, token, _ in lines} == {"Red (group)"}
    assert arena.submit("e5.py", competitor="S3").bot == first["S1"].bot
    assert f"Give their bot's name: {first['S1'].bot}." in arena.refuses("league", "disqualify", "S3")


def test_a_members_upload_is_a_new_version_of_the_groups_bot(arena, submit):
    found = submit("moodle", moodle(Red_1=1), worksheet("Red", "Red"))
    with LeagueDatabase(arena.league) as league:
        one, other = issue_token(league, "S1"), issue_token(league, "S2")
    server = Server(arena)
    arena("submit", "e4.py", "--to", server.url, "--token", one)
    (bot,) = server.ask("api/me", other).json["bots"]
    assert bot["name"] == found["S1"].bot and bot["version"] != found["S1"].version
    arena.api.forget("S1")
    assert server.ask("api/me", one).status == 401 and server.ask("api/me", other).json["uploads"] == []


def test_forgetting_a_member_keeps_another_members_postponed_upload(arena, submit, index):
    submit("moodle", moodle(Red_1=1), worksheet("Red", "Red"))
    index.add("tiny")
    index.failure = 503
    with LeagueDatabase(arena.league) as league:
        token = issue_token(league, "S2")
    server = Server(arena)
    assert server.upload(token, declaring("tiny") + (arena.folder / "e4.py").read_text()).status == 503
    arena.api.forget("S1")
    index.failure = None
    arena.run(also=["random"], deals=1)
    assert [one["passed"] for one in server.ask("api/me", token).json["uploads"]] == [True]


def test_a_groups_bot_is_forgotten_with_its_last_member(arena, submit):
    found = submit("moodle", moodle(Red_1=1, Blue_2=2), worksheet("Red", "Red", "Blue"))
    arena.run(deals=1)
    arena("publish", "site")
    site = b"".join(path.read_bytes() for path in (arena.folder / "site").rglob("*") if path.is_file())
    assert b"example.org" not in site and b"(group)" not in site and b'"email"' not in site

    assert "stays for the other members" in arena("league", "forget", "S1", "--yes").stderr
    assert sheet(arena).keys() == {"S2", "S3"} and sheet(arena)["S2"].rank and found["S2"].bot in field(arena)
    assert "last member of their group" in arena("league", "forget", "S2", "--yes").stderr
    with LeagueDatabase(arena.league) as league:
        assert [one.name for one in all_competitors(league)] == ["Blue (group)", "S3"]
    stored = b"".join(path.read_bytes() for path in arena.league.glob("league.sqlite*"))
    assert [word for word in (b"s1@", b"s2@", b"s3@", b"Red (group)") if word in stored] == [b"s3@"]


@pytest.mark.parametrize(
    "roster",
    [
        "Identifier,Full name,Status\nParticipant 1,S1,Draft (not submitted) - Assignment is overdue by: 2 days\n"
        "Participant 2,S2,Submitted for grading - 3 hours late\nParticipant 3,S3,Submitted for grading",
        "ID,Vollständiger Name,Status\nTeilnehmer/in1,S1,Entwurf (nicht abgegeben)\n"
        "Teilnehmer/in2,S2,Zur Bewertung abgegeben - 3 Stunden zu spät\nTeilnehmer/in3,S3,Zur Bewertung abgegeben",
    ],
)
def test_a_worksheet_marks_drafts_and_late_work_of_its_own_assignment_only(arena, submit, roster):
    found = submit("moodle", moodle(S1_1=1, S2_2=2, S3_3=3), roster)
    assert [(one.draft, one.late) for one in found.values()] == [(True, False), (False, True), (False, False)]
    arena.run(deals=1)
    assert {name: row.late for name, row in sheet(arena).items()} == {"S1": "draft", "S2": "yes", "S3": "no"}
    found = submit("moodle", moodle(S1_11=4, S2_12=2), roster)
    assert not any(one.draft or one.late for one in found.values()) and "does not say who was late" in submit.notes
    assert {name: row.late for name, row in sheet(arena).items()} == {"S1": None, "S2": None, "S3": "no"}


@pytest.mark.parametrize("folder", ["Red_7", "S1_1"])
def test_last_weeks_worksheet_says_nothing_about_new_files_under_the_same_number(submit, folder):
    roster = worksheet("Red", status="Submitted for grading - 1 hour late")
    assert [submit("moodle", moodle(**{folder: effort}), roster)["S1"].late for effort in (1, 1, 2)] == [
        True,
        True,
        False,
    ]


def test_a_late_submission_that_fails_does_not_make_the_earlier_one_late(arena, submit):
    submit("canvas", {"s1_501_7001_bot.py": 1})
    arena.write("late/s1_LATE_501_7002_bot.py", "def")
    assert arena.api.submit_class(arena.folder / "late", "canvas").students[0].late
    arena.run(deals=1, also="random")
    assert sheet(arena)["s1"].late == "no"


@pytest.mark.parametrize(
    ("name", "roster"),
    [
        ("studenttest", None),
        ("etudianttest", f"Student,ID,SIS Login ID,Section\nS1,501,s1,A\nEtudiant test,599,{'0a' * 20},A"),
    ],
)
def test_the_test_student_of_canvas_is_left_out(arena, submit, name, roster):
    assert len(submit("canvas", {"s1_501_7001_bot.py": 1, f"{name}_599_7002_bot.py": 2}, roster)) == 1
    assert "Test Student is left out" in submit.notes and len(field(arena)) == 1
