import csv

import pytest

from arena.errors import BadInputError
from arena.ratings import head_to_head
from arena.results_files.reading import read_results

PAIRS = "winner,loser,count\nZoë,Bo,3\nBo,Zoë,1\n"
SEATS = "game,player,rank,deal\n1,a,1,x\n2,b,1,x\n1,b,2,x\n2,a,1,x\n3,c,1,y\n3,a,2.5,y\n3,a,2.5,y\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "my results.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_results(path)[1:3]

    return read


@pytest.mark.parametrize(
    "content",
    [
        PAIRS,
        PAIRS.encode("utf-8-sig"),
        PAIRS.encode("cp1252"),
        PAIRS.replace("Bo,Zoë", "BO\xa0,zoe\u0308"),
        PAIRS.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        "sep=;\n" + PAIRS.replace(",", ";").replace("3", "3,0"),
        'The "spring, league,,\n,,\n' + PAIRS.replace("\n", "\n,,\n\n"),
        ' Count , "LOSER",Winner,Note,\n3, Bo , "Zoë","two\nlines"\n1,Zoë,Bo',
        "winner,loser\nZoë,Bo\nZoë,Bo\n\ufeffwinner,loser\nZoë,Bo\nBo,Zoë\n",
        "winner,loser,count,rated\nZoë,Bo,3,TRUE\nCy,Bo,9,False\nBo,Zoë,1,1\nBo,Bo,0,yes\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    names, results = read(content)
    assert names == ["Zoë", "Bo"]
    assert results.wins.tolist() == [[0, 3], [1, 0]]


@pytest.mark.parametrize("deal", ["x", "4.61169E+18"])
def test_rows_of_seats_make_games_and_deals(read, deal):
    names, results = read(SEATS.replace("x", deal))
    assert names == ["a", "b", "c"]
    assert results.players.tolist() == [[0, 1, -1], [1, 0, -1], [2, 0, 0]]
    assert head_to_head(results, range(3)).tolist() == [[0, 1.5, 0], [0.5, 0, 0], [2, 0, 0]]
    assert results.deals[0] == results.deals[1] != results.deals[2]


@pytest.mark.parametrize("content", [SEATS.replace(",deal", ",note"), SEATS.replace(",x", ",")])
def test_games_without_a_deal_are_independent(read, content):
    assert len(set(read(content)[1].deals)) == 3


def test_only_the_spreadsheet_guard_is_taken_off_a_name(read, tmp_path):
    saved = {"'=1+1": "=1+1", "''@x": "'@x", "'-": "-", "'\tt": "\tt", "'tis": "'tis", "+1": "+1", 'a,"b"': 'a,"b"'}
    with (tmp_path / "own.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["game", "player", "rank", "deal", "seat", "score", "fault", "rated"])
        writer.writerows([1, name, 1, 2**63 - 1, 0, -5, "", "true"] for name in saved)
        writer.writerow([2, "late", 1, 7, 0, 0, "crash", "false"])
    assert read_results(tmp_path / "own.csv").names == list(saved.values())


@pytest.mark.parametrize(("cell", "count"), [('"1,200"', 1200), ("1 200", 1200), ("1.200.000", 1.2e6), ("1E+03", 1000)])
def test_counts_as_spreadsheets_format_them(read, cell, count):
    assert read(f"winner,loser,count\na,b,{cell}\n")[1].wins[0, 1] == count


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no line names the columns"),
        ("a,b\nb,a\n", "winner,loser"),
        (b"PK\x03\x04\x14\x00", "Save the sheet as CSV"),
        ("winner,loser\n", "no games"),
        ("game,player,rank,rated\n1,a,1,false\n", "no games"),
        ("winner,loser,Loser\n", "line 1: two columns"),
        ("Title\n\n" + PAIRS + "\na,b,many\n", 'line 7: the count "many" is not a number'),
        (PAIRS + '"a\nb",c,1\na,b,-1\n', "line 6: the count"),
        (PAIRS + "a,b,nan\n", "line 4: the count"),
        (PAIRS + "a,b,1e400\n", "line 4: the count"),
        (PAIRS + "a,b,\x1b[2J\n", r'line 4: the count "\\x1b'),
        (PAIRS + "a,b,1.200\n", "line 4: .* thousands mark"),
        (PAIRS + "a,b\n", "line 4: the count is missing"),
        (PAIRS + ",b,1\n", "line 4: the winner is missing"),
        (PAIRS + "a,a,1\n", "line 4: the winner is also the loser"),
        (PAIRS + "a,b,1,200\n", "line 4: the row has 4 cells"),
        (PAIRS + '"a,b,1\nb,a,1\n', "line 4: a quoted cell"),
        (SEATS + "4,a,1,z\n", "line 9: this game has only one row"),
        (SEATS + "1,c,3,z\n", "line 9: this game has a different deal on line 2"),
        (SEATS + "4.61169E+18,a,1,z\n", "line 9: a spreadsheet has rounded the game"),
        ("winner,loser,rated\na,b,perhaps\n", "line 2: .* Write true or false"),
        pytest.param("winner,loser\n" + "".join(f"a{n},b{n}\n" for n in range(2501)), "5,000 players", id="crowd"),
        pytest.param(SEATS + "4,a,1,z\n" * 5001, "line 9: this game has 5,001 rows, over 5,000", id="one label"),
    ],
)
def test_a_bad_file_is_refused_with_the_line_and_the_cause(read, content, message):
    with pytest.raises(BadInputError, match=message):
        read(content)


def test_one_large_game_does_not_widen_the_others(read):
    race = "".join(f"0,p{place},{place}\n" for place in range(200))
    duels = "".join(f"{game},p1,1\n{game},p0,2\n" for game in range(1, 1001))
    _, results = read("game,player,rank\n" + race + duels)
    first, *others = (len(batch.players) for batch in results.batches())
    assert (first, set(others), results.wins[1, 0], results.wins[0, 199]) == (200, {2}, 1000, 1)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BadInputError, match=r"gone\.csv: cannot be read"):
        read_results(tmp_path / "gone.csv")
