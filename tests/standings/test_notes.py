"""A standings table has at most three notes, loses no warning, and keeps the rest in its details."""

import json
import re
import shlex
from itertools import combinations

import pytest

from arena import rate
from arena.standings.notes import Note, NoteKind, choose_notes, detail
from arena.standings.table import warnings_for_grading
from tests.support.games import enter_unchecked, throwers

KINDS = [kind for kind in NoteKind if kind is not NoteKind.DETAIL]
GAME = {"game": "throw.py", "players": 2}


def run_suggested_command(arena, output):
    (command,) = re.findall(r"For details about this table, run: arena (.*)", output)
    return arena(*shlex.split(command)).stdout


@pytest.fixture
def troubled(arena):
    """A league with two groups, different limits, a given seed, a void tournament, a failing bot and a grant."""
    bots = throwers(arena, 1, 3, 6, 9)
    arena.run(*bots[:2], deals=30, seed="known", allow="e1=network", **GAME)
    arena.run(*bots[2:], arena.bot("broken.py", "return 1 / 0"), deals=12, memory="300MB", **GAME)
    arena.run(*bots[2:], deals=1, **GAME)
    arena.api.void(3)
    return arena


def test_no_choice_of_notes_shows_more_than_three_or_loses_one():
    for kinds in [*combinations(KINDS, 3), *combinations(KINDS, 4), KINDS]:
        chosen = choose_notes([detail("extra"), *(Note(kind, f"<{kind.name}>") for kind in reversed(kinds))])
        assert len(chosen.notes) == 3 and chosen.notes[: len(chosen.caveats)] == chosen.caveats
        texts = [f"<{kind.name}>" for kind in kinds]
        if len(kinds) == 3:
            assert (chosen.notes, chosen.details) == (texts, ["extra"])
        else:
            by_rank = sorted(kinds, key=lambda kind: kind is not NoteKind.POSSIBLE_CHEATING)
            (summary,) = [note for note in chosen.notes if note not in texts]
            assert {*chosen.notes} == {summary, *(f"<{kind.name}>" for kind in by_rank[:2])}
            assert chosen.details == [*(f"<{kind.name}>" for kind in by_rank[2:]), "extra"]
            assert all(kind.value in summary for kind in by_rank[2:]) and "details" in summary


def test_a_league_with_many_problems_gets_three_notes_everywhere(troubled):
    table = troubled.api.standings()
    groups, rest, cheating = table.notes
    assert "never met" in groups and "Group 1" in groups and "Group 2" in groups and "seed was given" in cheating
    summaries = "different rules or limits", "left some games out", "broken kept failing", "e1 had extra permissions"
    assert all(words in rest for words in summaries)
    hidden = "limits differ", "voided tournament 3", "Withdrawn", "e1 was trusted with: network"
    assert all(words in " ".join(table.details) for words in hidden)

    as_json = json.loads(troubled("standings", "--format", "json").stdout)
    assert (as_json["notes"], len(as_json["details"])) == (table.notes, len(table.details))
    for form in "table", "github", "csv":
        brief, full = (troubled("standings", "--format", form, *flags) for flags in ([], ["--details"]))
        assert not any(words in brief.stdout + brief.stderr for words in hidden)
        assert "--details" in (brief.stdout if form == "table" else brief.stderr)
        assert "voided tournament 3" in full.stdout + full.stderr and "--details" not in full.stdout + full.stderr

    page = troubled.api.publish(troubled.folder / "site").index.read_text()
    before, _, after = page.partition('<details class="table-details">')
    assert page.count('class="notice"') == 3 and all(words in after and words not in before for words in hidden)


def test_the_suggested_command_keeps_the_flags_that_chose_the_table(troubled):
    details = run_suggested_command(troubled, troubled("standings", "--tournament", 1, "--brief").stdout)
    assert "in 1 tournament" in details and "e1 was trusted with: network." in details


def test_the_command_after_a_run_shows_the_details_of_that_runs_table(arena):
    bots = throwers(arena, 1, 5, 9)
    arena.contest(settings := arena.write("cup.toml", 'game = "throw.py"\nplayers = 2\n'))
    for players, tournaments in (2, "1 tournament"), (3, "1 tournament"), (3, "2 tournaments"):
        done = arena("run", settings, *bots, "--players", players, "--deals", 1, "--jobs", 1, "--allow", "e1=network")
        details = run_suggested_command(arena, done.stdout)
        assert f"{players} players" in details and f"in {tournaments}" in details and "e1 was trusted" in details
    elsewhere = arena("run", settings, *bots, "--deals", 1, "--jobs", 1, "--allow", "e5=network", "--league", "my copy")
    assert "e5 was trusted" in run_suggested_command(arena, elsewhere.stdout)


def test_a_run_says_in_full_what_its_table_has_no_room_for(troubled):
    done = troubled("run", "e6.py", "e9.py", "--game", "throw.py", "--players", 2, "--deals", 1, "--jobs", 1)
    assert "Other warnings" in done.stdout and "voided tournament 3" not in done.stdout
    assert "voided tournament 3" in done.stderr


def test_the_command_after_a_run_keeps_the_ranking_of_its_file(arena):
    settings = arena.write("cup.toml", 'game = "throw.py"\nplayers = 2\nrank-by = "score"\n')
    done = arena("run", settings, *throwers(arena, 1, 5), "--deals", 1, "--jobs", 1, "--allow", "e1=network")
    assert "ranked by mean score" in done.stdout
    assert "ranked by mean score" in run_suggested_command(arena, done.stdout)


def test_a_grade_file_warns_that_cheating_was_possible(arena):
    for bot in throwers(arena, 1, 5):
        enter_unchecked(arena, bot, bot)
    arena.run(deals=2, seed="known", **GAME)
    assert any("Cheating was possible" in warning for warning in arena.api.standings(by="competitor").notes)
    assert any("Cheating was possible" in warning for warning in warnings_for_grading(arena.api.standings()))


def test_rows_left_out_of_a_file_stay_visible_among_many_notes(arena):
    rows = ["a,b,1-0", "b,c,1-0", "c,a,1-0", "x,y,1-0"] * 40 + ["new,a,1-0"] * 2 + ["once,a,0-1", "a,b,*", "a,a,1-0"]
    table = rate(arena.folder / arena.write("my results.csv", "\n".join(["white,black,result", *rows])), min_games=2)
    assert len(table.notes) == 3 and table.notes[0].count("Left out 1 game") == 2 and "never met" in table.notes[1]
    assert all(words in table.notes[2] for words in ("cycle", "the rank of new is provisional", "not listed"))
    brief = arena("rate", "my results.csv", "--min-games", 2).stdout
    assert "a beats b" not in brief and "a beats b" in run_suggested_command(arena, brief)
