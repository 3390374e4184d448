"""Tests of reading an export and a roster into students and their files. No bot runs here."""

import io
import json
import zipfile
from pathlib import Path

import pytest

from arena.coursework.enrolment import enrol
from arena.coursework.exports import read_export
from arena.coursework.handin import bot_from_handin
from arena.coursework.matching import match_students
from arena.coursework.roster import read_roster
from arena.coursework.tree import open_tree
from arena.errors import BadInputError
from arena.league.competitors import all_competitors, holder_of, issue_token
from arena.league.database import LeagueDatabase
from arena.league.entering import enter
from arena.league.rulings import rename
from arena.programs.files import FileEntry
from arena.programs.source import source_of
from scripts.sample_class import zipped

BOT = "from arena_protocol import play\nplay(lambda turn: turn.legal[0])\n"


def as_bytes(files):
    return {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}


@pytest.fixture(params=["zip", "zip in a folder", "folder"])
def read(request, tmp_path):
    def read(system, names, usernames=()):
        """Read an export, and return for each student whether they were late, and their files."""
        files = as_bytes({"download/" * ("in a" in request.param) + name: BOT for name in names})
        path = tmp_path / "export.zip"
        path.write_bytes(zipped({**files, "__MACOSX/._x": b"", ".DS_Store": b""}))
        if request.param == "folder":
            with zipfile.ZipFile(path) as archive:
                archive.extractall(path := tmp_path / "export")
        with open_tree(path) as root:
            export = read_export(root, system, usernames, "export")
            found = {one.name: (one.late, sorted(entry.name for entry in one.entries())) for one in export.handins}
        return found | ({"": export.unmatched_files} if export.unmatched_files else {})

    return read


def test_canvas(read):
    names = [
        "one_LATE_11_901_my_2_bot.py",
        "one_LATE_11_902_a.txt",
        "team_7b_12_903_bot-2.py",
        "three_13_text.html",
        "x.csv",
    ]
    assert read("canvas", names) == {
        "one": (True, ["a.txt", "my_2_bot.py"]),
        "team_7b": (False, ["bot-2.py"]),
        "three": (False, ["text.html"]),
        "": ["x.csv"],
    }


def test_moodle_in_each_of_its_layouts(read):
    names = [
        "Student Ö_5_assignsubmission_file/src/bot.py",
        "Student Ö_5_assignsubmission_onlinetext/onlinetext.html",
        "Student B_6_assignsubmission_file_/bot.py",
        "Student C_7_assignsubmission_file_my_bot.py",
        "Default group_assignsubmission_file/bot.py",
    ]
    assert {name: files for name, (_, files) in read("moodle", names).items()} == {
        "Student Ö": ["onlinetext.html", "src/bot.py"],
        "Student B": ["bot.py"],
        "Student C": ["my_bot.py"],
        "Default group": ["bot.py"],
    }


@pytest.mark.parametrize(
    ("folders", "known", "students"),
    [
        (["week-1-a-b", "week-1-C", "week-1", "notes"], [], ["", "C", "a-b"]),
        (["week-1-cs-a", "week-1-cs-b"], ["cs-b"], ["cs-a", "cs-b"]),
        (["week-1-submissions/week-1-cs-a", "week-1-submissions/week-1-cs-b"], [], ["cs-a", "cs-b"]),
        (["week-1-submissions/week-1-a"], [], ["a"]),
        (["week-1-a-b"], ["a-b"], ["a-b"]),
    ],
)
def test_classroom_finds_where_the_username_begins(read, folders, known, students):
    found = read("classroom", [f"{folder}/{name}" for folder in folders for name in ("src/bot.py", ".git/HEAD")], known)
    assert sorted(found) == students and found[students[-1]] == (False, ["src/bot.py"])


@pytest.mark.parametrize(
    ("system", "names", "words"),
    [
        ("moodle", ["a_1_2_bot.py"], "an export from Canvas, not from Moodle"),
        ("classroom", ["A-B_1_assignsubmission_file/bot.py"], "an export from Moodle, not from Classroom 50"),
        ("canvas", ["week-a/bot.py", "week-b/bot.py"], "If these are repositories"),
        ("classroom", ["a.py", "b.py"], "has a.py, b.py, and an export from Classroom 50 has a directory"),
        ("classroom", ["week-1-a/bot.py"], "cannot tell where the assignment's name ends"),
        ("canvas", ["anon_Ab3dE_90_bot.py"], "anonymous"),
    ],
)
def test_an_export_of_the_wrong_kind(read, system, names, words):
    with pytest.raises(BadInputError, match=words):
        read(system, names)


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "Not code"}, *code]})


def bot(files, most=2**20):
    notes = []
    entries = [FileEntry(name, len(data), lambda data=data: io.BytesIO(data)) for name, data in as_bytes(files).items()]
    return bot_from_handin("fox", entries, True, most, notes), notes


@pytest.mark.parametrize(
    ("files", "script", "others", "note"),
    [
        ({"bot-2.py": BOT, "util (1).py": ""}, "bot.py", ["util.py"], "read util (1).py as util.py"),
        (
            {"a.py": BOT + "'w-2.npy'", "w-2.npy": "", "m-1.txt": "", "m-2.txt": ""},
            "a.py",
            ["m-1.txt", "m-2.txt", "w-2.npy"],
            "",
        ),
        ({"main.py": "train()", "agent.py": BOT}, "agent.py", ["main.py"], ""),
        ({"bot.py": BOT, "old.py": BOT}, "bot.py", ["old.py"], "ran bot.py, and not old.py"),
        (
            {"src/bot.py": BOT, "src/u.py": "", "tests/test_a.py": BOT},
            "src/bot.py",
            ["src/u.py"],
            "left out tests/test_a.py",
        ),
        ({"test_bot.py": BOT, "README.md": ""}, "test_bot.py", [], "left out README.md"),
        (
            {"bot.py": BOT + "'prompt.md'", "prompt.md": "", "v/pyvenv.cfg": "", "v/x.py": BOT},
            "bot.py",
            ["prompt.md"],
            "",
        ),
        ({"a.zip": zipped({"a/b.zip": zipped({"b/bot.py": BOT.encode()})})}, "bot.py", [], "unzipped b.zip"),
        ({"bot.py": BOT, "data.zip": zipped({"x": b""})}, "bot.py", ["data.zip"], ""),
        ({"plot.py": "", "bot.zip": zipped({"bot.py": BOT.encode()})}, "bot.py", ["plot.py"], "unzipped bot.zip"),
        ({"raw.py": "", "data.zip": zipped({"x": b""})}, "raw.py", ["data.zip"], ""),
        ({"src/a.py": BOT + "open('w.txt')", "src/w.txt": ""}, "src/a.py", ["src/w.txt", "w.txt"], ""),
        ({"src/a.py": BOT + "from src.u import f", "src/u.py": ""}, "a.py", ["src/a.py", "src/u.py", "u.py"], ""),
        ({"bot.py": BOT + "import os, ab_test", "ab_test.py": ""}, "bot.py", ["ab_test.py"], ""),
        ({"bot.py": BOT, "plots.ipynb": notebook("x")}, "bot.py", [], "left out plots.ipynb"),
        (
            {"A.ipynb": notebook(BOT), "B.ipynb": notebook("x"), "u.py": ""},
            "A.py",
            ["u.py"],
            "took the code of A.ipynb",
        ),
        (
            {"n.ipynb": notebook("%%writefile bot.py\n" + BOT, "!arena check bot.py")},
            "bot.py",
            ["n.py"],
            "took the code",
        ),
        ({"x/bot.toml": 'command = "python go.py"', "x/go.py": "", "y.py": BOT}, "go.py", [], "left out y.py"),
    ],
)
def test_a_bot_is_made_of_what_was_handed_in(files, script, others, note):
    source, notes = bot(files)
    assert source.command == ["python", script] and sorted(source.files.keys() - {script, "bot.toml"}) == others
    assert note in "; ".join(notes) and bool(note) == bool(notes)


def test_a_notebooks_own_lines_do_nothing():
    source, _ = bot(
        {
            "n.ipynb": notebook(
                "%%time\nif 1:\n    !ls\nx = (7\n     % 4)", "%%bash\nexit 1", "x += (9\n%len('ab'))", "# play(\n"
            )
        }
    )
    exec(source.files["n.py"], found := {})
    assert found["x"] == 3 + 1


def test_only_the_code_makes_a_version():
    same = [
        {"bot.py": BOT, "README.md": "1", "requirements.txt": "ruff"},
        {"bot.py": BOT.replace("\n", "\r\n"), "requirements.txt": ""},
    ]
    assert bot(same[0])[0].digest == bot(same[1])[0].digest


@pytest.mark.parametrize(
    ("imports", "wanted"),
    [("os", []), ("sorted_things", ["Sorted-Things==2.0"]), ("sklearn", ["Sorted-Things==2.0", "scikit-learn>=1"])],
)
def test_requirements_are_those_that_the_code_needs(imports, wanted):
    lines = "# Ours\r\npytest\r\n-e .\r\nSorted-Things==2.0  # Fast\r\n\r\nscikit-learn>=1\r\n".encode("utf-16")
    source, notes = bot({"bot.py": f"import {imports}\n{BOT}", "requirements.txt": lines})
    assert source.dependencies == wanted and "does not install pytest, -e ." in notes[-1]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"report.pdf": "", "bot.rar": ""}, "no bot in it: it has only bot.rar"),
        ({"a.py": BOT, "b.py": BOT}, "which script is the bot: a.py, b.py"),
        ({"a.ipynb": notebook(BOT), "b.ipynb": notebook(BOT)}, "which notebook"),
        ({"a.ipynb": "{"}, "a.ipynb is not a notebook"),
        ({"a.zip": "PK"}, "a.zip: not a zip"),
        ({"a.zip": zipped({"../bot.py": b""})}, "outside the bot's directory"),
        ({"bot.py": BOT, "weights": "0" * 2**21}, "the limit for a bot"),
    ],
)
def test_what_is_no_bot_is_named(files, words):
    with pytest.raises(BadInputError, match=words):
        bot(files)


@pytest.fixture
def roster(tmp_path):
    def roster(text):
        (path := tmp_path / "roster.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_roster(path)

    return roster


@pytest.mark.parametrize(
    "text",
    [
        "name,bot\nStudent É,fox\n",
        "\ufeffCS 101;;\r\n\r\nBot; NAME ;Grade\r\nfox;Student  É;\r\n;;\r\n",
        "First name\tSurname\tPseudonym\nStudent\tÉ\tfox".encode("utf-16"),
        'Student,ID,bot\n    Points Possible,,\n"Student É",7.0,fox\n"Student, Test",8,'.encode("cp1252"),
        '"identifier","github_username","github_id","name","bot"\n"Student É","","","Profile","fox"',
    ],
)
def test_a_roster_as_it_is_saved(roster, text):
    assert [row[:2] for row in roster(text) if not row.is_test] == [("Student É", "fox")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Student A\nStudent B", 'begin it with a line such as "name,bot"'),
        ("name,bot", "names no student"),
        ("name,bot\nA,fox\nB,Fox", 'line 3: the bot "Fox" is also on line 2'),
        ("name\nA\na", "if they are two people"),
        ("name,bot\n,fox", "line 2: the student's name is missing"),
        ("name,bot\nA,greedy", "line 2: .* reserved"),
        ("name,id\nA,1.2E+11", "a spreadsheet has rounded"),
        (zipped({"sheet.xml": b""}), "Save the sheet as CSV"),
    ],
)
def test_a_bad_roster(roster, text, words):
    with pytest.raises(BadInputError, match=words):
        roster(text)


@pytest.fixture
def week(tmp_path, roster):
    with LeagueDatabase(tmp_path / "league", create=True) as league:

        def week(system, names, text=None):
            """Enrol an export's students. Map each hand-in to its competitor's id and name, or to the problem."""
            (path := Path(tmp_path / "export.zip")).write_bytes(zipped(dict.fromkeys(names, b"")))
            with open_tree(path) as root:
                export = read_export(root, system, (), "export")
                week.students = enrol(league, match_students(export, roster(text) if text else []))
            return {one.handin.id: one.problem or (one.competitor, one.name) for one in week.students if one.handin}

        week.league = league
        yield week


def test_a_student_is_known_again_by_a_new_name_and_a_later_roster(week):
    assert week("canvas", ["onestudent_11_1_a.py"]) == {"11": (1, "onestudent")}
    pseudonym = week.students[0].bot
    assert week("canvas", ["marriedstudent_11_2_a.py"]) == {"11": (1, "onestudent")}
    assert week.students[0].bot == pseudonym and "student" not in pseudonym
    assert week("canvas", ["marriedstudent_11_3_a.py"], "name,bot\nStudent Married,fox") == {
        "11": (1, "Student Married")
    }
    assert week.students[0].bot == "fox"
    rename(week.league, "fox", "vixen")
    week("canvas", ["marriedstudent_11_4_a.py"], "name,bot\nStudent Married,fox")
    assert week.students[0].bot == "vixen"


def test_a_token_that_came_first_is_the_students(week):
    token = issue_token(week.league, "Student One")
    assert week("canvas", ["onestudent_11_1_a.py"]) == {"11": (holder_of(week.league, token).id, "Student One")}


def test_a_mended_roster_leaves_one_competitor(week):
    week("classroom", ["w-xy/a.py", "w-b/a.py"], "name,bot\nStudent A,fox\nB,owl")
    token = issue_token(week.league, "Student A")
    found = week("classroom", ["w-xy/a.py", "w-b/a.py"], "name,bot,github_username\nStudent A,fox,XY\nB,owl,")
    assert found["xy"] == (holder_of(week.league, token).id, "Student A") and week.students[0].bot == "fox"
    assert [one.name for one in all_competitors(week.league)] == ["B", "Student A"]


def test_namesakes_are_told_apart_or_refused(week):
    first = week("canvas", ["same_11_1_a.py", "same_12_2_a.py"])
    assert first == {"11": (1, "same (11)"), "12": (2, "same (12)")}
    assert week("canvas", ["same_12_3_a.py"]) == {"12": first["12"]}

    folders = [f"Twin_{number}_assignsubmission_file/a.py" for number in (1, 2)]
    assert all("grading worksheet" in problem for problem in week("moodle", folders).values())
    assert "grading worksheet" in week("moodle", folders[:1], "name,email\nTwin,a@x\nTwin,b@x")["1"]
    sheet = "Identifier,Full name,Email address\nParticipant {},Twin,a@x\nParticipant {},Twin,b@x"
    first, second = week("moodle", folders, sheet.format(1, 2)), week("moodle", folders, sheet.format(2, 1))
    assert (first["1"], first["2"]) == (second["2"], second["1"]) and first["1"][1] == "Twin (a@x)"


def test_ids_that_only_number_the_rows_match_nobody_wrongly(week):
    found = week("canvas", ["a_1_1_a.py", "b_2_2_a.py"], "id,name\n1,B\n2,A")
    assert {key: name for key, (_, name) in found.items()} == {"1": "A", "2": "B"}


def test_a_roster_that_exchanges_two_students_is_refused(week):
    repositories, text = ["w-x/a.py", "w-y/a.py"], "name,github\nA,{}\nB,{}"
    week("classroom", repositories, text.format("x", "y"))
    with pytest.raises(BadInputError, match="renames the competitor B to A, but another competitor has that name"):
        week("classroom", repositories, text.format("y", "x"))


@pytest.mark.parametrize("roster_text", ["Student,ID,SIS Login ID\nSame,11,s1\nB,13,b", "name,email\nSame,s@x\nB,b@x"])
def test_a_namesake_with_another_id_never_replaces_a_students_bot(week, roster_text):
    first = week("canvas", ["same_11_1_a.py", "b_13_2_a.py"], roster_text)["11"]
    assert week("canvas", ["same_12_3_a.py", "b_13_4_a.py"], roster_text)["12"][0] != first[0]
    both = week("canvas", ["same_11_5_a.py", "same_12_6_a.py"], "Student,ID,SIS Login ID\nSame,11,s1\nSame,12,s2")
    assert both["11"] == (first[0], "Same (s1)") and both["12"][1] == "Same (s2)"


def moodle(*names):
    return [f"{name}_{number}_assignsubmission_file/a.py" for number, name in enumerate(names)]


def test_accents_count_only_where_they_tell_students_apart(week):
    found = week("moodle", moodle("Zoë A", "Hùng B", "Hưng B", "Long-Name C"), "name\nZoe A\nHưng B\nHùng B\nName C")
    assert [found[number][1] for number in "0123"] == ["Zoe A", "Hùng B", "Hưng B", "Long-Name C"]
    assert [one.name for one in week.students if one.under_another_name] == []


def test_moodle_may_put_a_group_before_each_name(week):
    found = week("moodle", moodle("Red-Team-Long-Name A", "Blue-Student B"), "name\nLong-Name A\nName A\nStudent B")
    assert [found[number][1] for number in "01"] == ["Long-Name A", "Student B"]


def test_a_corrected_name_or_email_leaves_one_competitor(week):
    folders = ["A Z_1_assignsubmission_file/a.py"]
    week("moodle", folders, "name,email,bot\nA Middle Z,a@x,fox\nB,b@x,owl")
    enter(week.league, source_of(week.students[-1].bot, {"a.py": b""}, "a.py"), week.students[-1].competitor)
    week("moodle", folders, "name,email,bot\nA Z,a@x,fox\nB,b2@x,owl")
    assert [one.name for one in all_competitors(week.league)] == ["A Z", "B"]
    assert week.students[0].bot == "fox" and "another email" in week.students[1].notes[0]


@pytest.mark.parametrize(
    ("names", "ids", "expected"),
    [
        (["red_1_501_7001_bot.py", "blue_1_502_7002_bot.py"], [], {"red_1": ["bot.py"], "blue_1": ["bot.py"]}),
        (["cs_101_501_7001_a.py", "cs_101_501_7002_b.py"], [], {"cs_101": ["a.py", "b.py"]}),
        (["cs_101_501_7001_a.py"], ["501"], {"cs_101": ["a.py"]}),
        (["team_1_501_7001_a.py", "team_2_502_text.html"], [], {"team_1": ["a.py"], "team_2": ["text.html"]}),
        (["one_501_7001_20251234_bot.py"], [], {"one": ["20251234_bot.py"]}),
        (["one_11_7001_2_bot.py", "one_11_7002_a.py"], [], {"one": ["2_bot.py", "a.py"]}),
        (["one_11_7001_2_bot.py"], ["11"], {"one": ["2_bot.py"]}),
    ],
)
def test_a_number_in_a_canvas_name_is_the_groups_or_the_files(read, names, ids, expected):
    assert {name: files for name, (_, files) in read("canvas", names, ids).items()} == expected


@pytest.mark.parametrize("own", [[], ["numpy==2.0"]])
@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_requirements_are_added_to_a_scripts_own_block(own, start):
    block = f'# /// script\r\n# requires-python = ">=3.11"\r\n# dependencies = {json.dumps(own)}\r\n# ///\r\n'
    source, _ = bot({"bot.py": f"{start}{block}import six, numpy\n{BOT}", "requirements.txt": "six\nnumpy\nflask"})
    assert sorted(source.dependencies) == [*(own or ["numpy"]), "six"] and source.requires_python == ">=3.11"
    assert source.files["bot.py"].splitlines()[4] == b"import six, numpy"


def test_a_row_with_no_name_is_called_by_its_username_and_renames_nobody(week):
    repositories, text = ["w-xy/a.py", "w-b/a.py"], "username,first_name,last_name,email\nXY,{},\nb,,,"
    assert week("classroom", repositories, text.format(",")) == {"xy": (1, "XY"), "b": (2, "b")}
    assert week("classroom", repositories, text.format("Student,01"))["xy"] == (1, "Student 01")
    assert week("classroom", repositories, "username\nxy")["xy"] == (1, "Student 01")


def test_a_roster_from_a_spreadsheet_keeps_its_groups_and_ids(roster):
    (row,) = roster("Name,Canvas User ID,e_mail,Group-Name\nStudent 01,501.0,S1@example.org,1.0\nTotal,,,1")
    assert (row.contact.canvas_id, row.contact.email, row.groups) == ("501", "S1@example.org", ("1",))


def test_students_whose_logins_are_all_hashes_are_not_taken_for_the_test_student(roster):
    rows = [f"{name},{number},{str(number) * 40},A" for number, name in enumerate(["A", "B", "Test Student"])]
    assert [row.is_test for row in roster("\n".join(["Student,ID,SIS Login ID,Section", *rows]))] == [
        False,
        False,
        True,
    ]


def test_a_header_in_another_language_is_refused_with_the_remedy(roster):
    with pytest.raises(BadInputError, match=r'among Identifiant, Nom complet, Statut\. Call that column "name"'):
        roster("Identifiant,Nom complet,Statut\nParticipant1,Student 01,x")


def test_a_namesake_with_another_email_never_replaces_a_students_bot(week):
    folders = moodle("Same")
    first = week("moodle", folders, "name,email\nSame,a@x")["0"]
    enter(week.league, source_of(week.students[0].bot, {"a.py": b""}, "a.py"), first[0])
    assert "a@x. If that is the same student" in week("moodle", folders, "name,email\nSame,b@x")["0"]
    assert week("moodle", folders, "name,email,earlier email\nSame,b@x,a@x")["0"] == first
    sheet = "Identifier,Full name,Email address\nParticipant 0,Same Other,c@x"
    assert week("moodle", folders, sheet)["0"] == (2, "Same Other")
