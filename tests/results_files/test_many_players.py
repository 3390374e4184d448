"""Games of more than two players: numbered columns, races, and game numbers that start again."""

import pytest

from arena.results_files.layouts import read_columns
from arena.results_files.reading import read_results

ROUNDS = "1,1,a,1\n1,1,b,2\n1,2,c,1\n1,2,d,2\n2,1,c,1\n2,1,a,2\n2,2,b,1\n2,2,d,2\n"
FOUR_GAMES = ["a>b", "c>d", "c>a", "b>d"]


def short(value):
    return repr(value)[:50]


@pytest.fixture
def games(tmp_path):
    """Return a function that gives the games of a file, each written like `a>b=c`."""

    def games(text, columns=None):
        (path := tmp_path / "results.csv").write_text(text)
        _, names, results, *_ = read_results(path, read_columns(columns))
        found = []
        for players, ranks in zip(results.players.tolist(), results.ranks.tolist(), strict=True):
            seats = [(rank, names[player]) for player, rank in zip(players, ranks, strict=True) if player >= 0]
            places = sorted({rank for rank, _ in seats})
            found.append(">".join("=".join(sorted(name for rank, name in seats if rank == at)) for at in places))
        return found

    return games


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("player1,player2,player3,player4,score1,score2,score3,score4\na,b,c,d,2,1,8,9\n", ["d>c>a>b"]),
        ("player_a,player_b,player_c,score_a,score_b,score_c\nx,y,z,-2,-2,9\n", ["z>x=y"]),
        ("a,b,c,score_a,score_b,score_c\nx,y,z,2,1,DNF\n", ["x>y>z"]),
        ("P1;P1 Score;P2;P2 Score;P3;P3 Score\nx;1,5;y;3;z;2\nx;1;y;0;;\n", ["y>z>x", "x>y"]),
        ("player1_name,player2_name,player3_name,player1_rank,player2_rank,player3_rank\nx,y,z,3,1,2\n", ["y>z>x"]),
        ("bot1,bot2,rank1,rank2\nx,y,2,1\n", ["y>x"]),
        ("bot0,bot1,bot2,winner\nx,y,z,0\nx,y,z,2\n", ["x>y=z", "z>x=y"]),
        ("model_a,model_b,model_c,winner\nx,y,z,model_c\nx,y,z,Y\nx,y,z,tie\n", ["z>x=y", "y>x=z", "x=y=z"]),
        ("p1,p2,p3,score1,score2,score3,winner\nx,y,z,5,5,1,y\n", ["y>x>z"]),
        ('{"bot1": "x", "bot2": "y", "bot3": "z", "winner": "z"}', ["z>x=y"]),
        ("Race,Position,Driver\nN,1,a\nN,NC,b\nN,2,c\nN,DNF,d\nN,DQ,e\nN,DNS,f\n", ["a>c>b=d=e"]),
        ("game,player,rank\n1,a,1st\n1,b,T2\n1,c,=2\n1,d,4.\n1,e,Ret\n", ["a>b=c>d>e"]),
        ("raceId,driverId,position,positionText,positionOrder,rank\n1,a,1,1,1,2\n1,b,\\N,R,2,1\n", ["a>b"]),
        ("raceId,driverId,positionText,rank\n1,a,1,2\n1,b,R,1\n1,c,W,0\n", ["a>b"]),
        ("race,driver,team,position\n1,a,x,1\n1,b,x,2\n1,c,y,3\n", ["a>b>c"]),
        ("round,game,player,rank\n" + ROUNDS, FOUR_GAMES),
        ("Season,Race,Driver,Pos\n" + ROUNDS, FOUR_GAMES),
        ("game,player,rank,seat\n1,a,1,0\n1,b,1,1\n1,c,2,2\n1,d,2,3\n", ["a=b>c=d"]),
    ],
    ids=short,
)
def test_every_player_gets_the_right_place(games, text, expected):
    assert games(text) == expected


def test_there_may_be_any_number_of_numbered_players(games):
    seats = range(1, 121)
    header = [f"{word}{seat}" for word in ("player", "rank") for seat in seats]
    row = [*(f"n{seat}" for seat in seats), *map(str, seats)]
    assert games(",".join(header) + "\n" + ",".join(row)) == [">".join(row[:120])]


def test_numbered_players_may_have_a_count(points):
    assert points("p1,p2,p3,winner,games\nx,y,z,x,3\nx,y,z,z,1\n") == {"x": (3, 4), "y": (0, 4), "z": (1, 4)}


@pytest.mark.parametrize(
    ("text", "cause", "fixes"),
    [
        ("bot0,bot1,bot2,winner\nz,y,x,1\n", "may count from 0 or from 1", {"winner=winner": ["y>x=z"]}),
        ("p1,p2,p3,p4,winner\na,b,c,d,2\n", "may be a team", {"winner=winner": ["b>a=c=d"]}),
        ("p1,p2,p3,winner\na,b,c,\n", "the winner is blank", {"blank=draw": ["a=b=c"]}),
        ("p1,p2,p3,winner,how\na,b,c,a,draw\n", "a mark for a draw", {"ignore=how": ["a>b=c"]}),
        ("night,game,player,rank\n" + ROUNDS, 'start again in each "night"', {"round=night": FOUR_GAMES}),
        (
            "game,player,rank\n1,a,1\n1,b,2\n2,a,1\n2,c,2\n1,c,1\n1,d,2\n",
            "line 2: .* seem to be several games",
            {"round=": ["a=c>b=d", "a>c"]},
        ),
        (
            "game,player,rank,date\n1,a,1,Mon\n1,b,2,Mon\n1,c,3,Tue\n1,d,4,Tue\n",
            "line 4: .* no first place",
            {"round=": ["a>b>c>d"], "round=date": ["a>b", "c>d"]},
        ),
        ("game,player,team,rank\n1,a,1,1\n1,b,1,1\n1,c,2,2\n1,d,2,2\n", "games of teams", {"team=": ["a=b>c=d"]}),
        (
            "game,player,rank\n1,a,1\n1,b,\n2,b,1\n2,a,2\n",
            "line 2: this game has a result for some",
            {"blank=last": ["a>b", "b>a"], "blank=skip": ["b>a"]},
        ),
        (
            "game,player,rank,place\n1,a,7,2\n1,b,9,1\n",
            '"place" is not read',
            {"rank=place": ["b>a"], "ignore=place": ["a>b"]},
        ),
    ],
    ids=short,
)
def test_an_ambiguous_file_is_refused_and_each_suggested_fix_works(games, text, cause, fixes):
    with pytest.raises(ValueError, match=cause) as refusal:
        games(text)
    for columns, expected in fixes.items():
        assert f"columns={columns!r}" in str(refusal.value)
        assert games(text, columns) == expected


@pytest.mark.parametrize(
    ("text", "columns", "cause"),
    [
        ("player1,player2,player3,player4,score1,score2\na,b,c,d,1,2\n", None, "4 columns of players, but no result"),
        ("player1,player2,player3,winner\na,b,c,a\n", "a=player1,b=player2", '"player3" is not read'),
        ("p1,p2,p3,winner\na,b,c,q\n", None, "is not a player of this game"),
        ("p1,p2,p3,winner\n2,3,1,1\n7,8,9,1\n", None, "may be a player's name or the number"),
        ("p1,p2,p3,score1,score2,score3,winner\nx,y,z,1,5,9,x\n", None, "does not have the highest score"),
        ("p1,p2,p3,winner\na,b,c,a\nTotal,,,\n", None, "line 3: this game has fewer than two players"),
        ("p1,p2,p3,score1,score2,score3\n,y,z,9,5,1\n", None, 'the score1 "9" has no player'),
        ("game,player,rank\n1,a,1\n1,b,last\n", None, "Write DNF"),
        ("game,player,rank,count\n1,a,1,5\n1,b,2,5\n", None, '"count" is not read'),
    ],
    ids=short,
)
def test_a_wrong_file_is_refused_with_the_cause(games, text, columns, cause):
    with pytest.raises(ValueError, match=cause):
        games(text, columns)
