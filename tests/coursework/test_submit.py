import pytest

from scripts.sample_class import zipped
from tests.support.games import enter_unchecked, throwers


@pytest.fixture
def export(arena):
    good, other = ((arena.folder / script).read_bytes() for script in throwers(arena, 1, 2))
    files = {"a_LATE_1_1_bot.py": good, "b_2_2_copy.py": good, "c_3_3_bot.py": b"def", "d_4_4_essay.pdf": b""}
    (arena.folder / "export.zip").write_bytes(zipped({**files, "e_5_5_bot.py": other, "stray.txt": b""}))
    arena.write("roster.csv", "name,bot\nA,fox\nC,owl\nD,\nE,elk\nF,")
    return "submit", "export.zip", "--from", "Canvas", "--roster", "roster.csv", "--game", "throw.py"


def test_one_report_names_everybody(arena, export):
    enter_unchecked(arena, "e2.py", "E", "elk")
    enter_unchecked(arena, "e1.py", "Z")
    arena("retire", "elk")
    printed = arena(*export, code=1).stdout
    assert "SyntaxError" in printed and "the submission has no bot in it" in printed
    assert printed.splitlines()[-7:] == [
        "6 students: 2 entered, 1 failed, 1 could not be read, 1 retired, 1 not in this export.",
        "Not entered: C; D; E.",
        "Late: A.",
        "Missing from the roster: b.",
        "On the roster, with no bot and nothing in this export: F.",
        "Identical: A = Z = b.",
        "These files are left out, because their names do not identify a student: stray.txt.",
    ]
    report = arena._call(arena.api.submit_class, "export.zip", "canvas", force=True, game="throw.py")
    assert [one.status for one in report.students] == ["unchanged", "unchanged", "forced", "unreadable", "retired"]
    assert (
        "owl" in arena("token", "issue", "--all").stdout
        and "C,valid,1,owl" in arena("token", "list", "--format", "csv").stdout
    )


def test_a_bot_is_entered_by_force_and_for_a_competitor(arena):
    throwers(arena)
    command = "submit", arena.write("me.py", "def"), "--game", "throw.py", "--competitor"
    assert "A is a new competitor" in arena(*command, "A", code=1).stderr
    assert "although it failed its check" in arena(*command, "a", "--force").stdout
    assert "belongs to a bot of A" in arena.refuses(*command, "B")


@pytest.mark.slow
def test_a_later_file_is_a_new_version_of_a_bot_that_was_given_a_name(arena):
    def bots(script, competitor, name=None):
        return arena.submit(script, competitor=competitor, name=name, game="throw.py").bot

    first, second = throwers(arena, 1, 2)
    assert [bots(first, "Team A"), bots(second, "Team A")] == ["e1", "e2"]
    assert [bots(first, "Student 01", "fox"), bots(second, "Student 01")] == ["fox", "fox"]
    assert bots(first, "Student 1", "owl") == "owl"
    assert "Student 1 is a new competitor. If you meant Student 01, undo this" in " ".join(arena.notes)


def test_files_that_are_passed_over_and_an_export_without_its_flag_are_named(arena, export):
    assert "arena submit export.zip --from canvas" in arena.refuses("submit", "export.zip")
    for name in ("a.py", "b.py", "c.ipynb"):
        arena.write(f"class/{name}", "play(")
    assert "left out: c.ipynb" in arena("submit", "class", "--game", "throw.py", code=1).stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("export.zip --from moodle", "Give --from canvas"),
        ("export.zip --from blackboard", "Choose from: canvas, moodle, classroom"),
        ("export.zip --from canvas --roster none.csv", "none.csv: cannot be read"),
        ("export.zip --from canvas --name x", "Leave out --name"),
        ("export.zip export.zip --from canvas", "takes one export"),
        ("none.zip --from canvas", "none.zip: cannot be read"),
        ("roster.csv --from canvas", "a zip or a directory"),
        ("e1.py --roster roster.csv", "Add --from"),
        ("e1.py --force --to http://127.0.0.1:1", "Leave out --force"),
    ],
)
def test_bad_input_writes_nothing(arena, export, flags, words):
    assert words in arena.refuses("submit", *flags.split())
    assert not arena.league.exists()


@pytest.mark.slow
def test_an_export_again_replaces_nothing_later_and_enters_no_disqualified_bot(arena, export):
    arena(*export, code=1)
    assert arena("submit", "e2.py", "--competitor", "A", "--game", "throw.py").stdout.count("fox is entered") == 1
    arena("league", "disqualify", "owl")
    printed = arena(*export, "--force", code=1).stdout
    assert "their later version stays: A." in printed and "1 disqualified" in printed
    versions = {
        row.split(",")[0]: row.split(",")[1]
        for row in arena("bots", "--format", "csv").stdout.splitlines()
        if ",entered" in row
    }
    assert versions["fox"] == versions["elk"] and "owl" not in versions
