"""Games of two sides: who won, draws, counts, totals and repeated rows."""

import json
import re

import pytest

NINE_DRAWS = {"new": (5.5, 10), "old": (4.5, 10)}
BOTH_SIDES = "".join(f"{n},new,old,{'WL'[n > 7]}\n{n},old,new,{'LW'[n > 7]}\n" for n in range(10))
NO_LABELS = re.sub(r"(?m)^\d+,", "", BOTH_SIDES)


def short(value):
    return repr(value)[:50]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("home,visitor,result\nnew,old,H\nold,new,A\nold,new,H\n", None),
        ("home,visitor,result\nnew,old,H\nold,new,V\nold,new,Home win\n", "a=home,b=visitor"),
        ("home,opponent,result\nnew,old,H\nold,new,A\nold,new,H\n", "b=opponent"),
        ("us,away,result\nnew,old,H\nold,new,A\nold,new,H\n", "a=us"),
        ("host,guest,winner\nnew,old,host\nold,new,guest\nold,new,H\n", None),
        ("away,home,result\nold,new,1\nnew,old,2\nnew,old,1\n", "a=away,b=home"),
        ("Home,Away,HG,AG,Res\nnew,old,2,0,H\nold,new,0,1,A\nold,new,3,2,H\n", None),
        ("HomeTeam,AwayTeam,FTR,HTR\nnew,old,H,D\nold,new,A,H\nold,new,H,D\n", None),
        ("Home,Score,Away\nnew,2\u20130,old\nold,0\u20131,new\nold,3\u20132,new\n", None),
        ("home,away,result,draw\nnew,old,H,3.4\nold,new,A,3.1\nold,new,H,4\n", None),
        ("left,right,winner\nnew,old,left\nold,new,right\nold,new,left\n", None),
        ("left,right,winner,weight\nnew,old,left,1.0\nold,new,right,1\nold,new,left,\n", None),
        ("p1,p2,winner\nnew,old,1.0\nold,new,2.0\nold,new,p1\n", None),
        ("player0,player1,winner\nnew,old,0\nold,new,1\nold,new,0\n", None),
        ("bot0,bot1,score0,score1\nnew,old,5,1\nold,new,1,5\nold,new,2,1\n", None),
        ("a,b,result\nnew,old,4-6 6-3 6-2\nold,new,6-7(5) 2-6\nold,new,6-0 6-0\n", None),
        ("a,b,winner,result\nnew,old,new,3-1\nold,new,new,3-0\nold,new,old,3-2\n", None),
        ("a,b,winner,score_a,score_b\nnew,old,new,70,80\nold,new,new,71,71\nold,new,old,68,69\n", None),
        ("a,b,wins,losses\nnew,old,2,1\n", None),
        ("winner,score,loser,score\nnew,3,old,1\nnew,2,old,0\nold,1,new,0\n", None),
        ("".join(json.dumps({"_id": {"oid": n}, "a": "new", "b": "old", "winner": "aab"[n]}) for n in range(3)), None),
        ("a,b,wins_b,wins_a\nnew,old,1,2\n", None),
        ("a,b,score_a,score_b,count\nnew,old,3,1,2\nnew,old,0,4,1\n", None),
        ("id,a,b,winner\n1,new,old,new\n1,new,old,new\n1,new,old,old\n", None),
        ("round,id,a,b,winner\n1,1,new,old,new\n2,1,new,old,new\n2,2,new,old,old\n", None),
        ("id,a,b,winner\n,new,old,new\n,new,old,new\n2,new,old,old\n", None),
        ("game,winner,loser\nchess,new,old\nchess,new,old\ngo,old,new\n", None),
        ("match,name,place,a,b,winner\n1,x,y,new,old,a\n2,x,y,new,old,a\n3,x,y,new,old,b\n", None),
    ],
    ids=short,
)
def test_two_wins_and_a_loss(points, text, columns):
    assert points(text, columns) == {"new": (2, 3), "old": (1, 3)}


@pytest.mark.parametrize(
    ("header", "win", "draw"),
    [
        ("a,b,winner,draw", "new,false", ",true"),
        ("a,b,winner,is_draw", "new,false", "new,true"),
        ("a,b,winner,tie", "new,", "new,1"),
        ("white,black,winner,status", "white,mate", ",draw"),
        ("white,black,winner,status", "white,outoftime", ",outoftime"),
        ("white_id,black_id,winner,victory_status", "white,resign", ",stalemate"),
        ("winner,loser,tie", "false", "true"),
        ("winner,loser,tie", "0", "1"),
        ("winner,loser,status", "mate", "draw"),
        ("winner,loser,termination", "Normal", "Draw by repetition"),
        ("winner,loser,score", "1-0", "1/2-1/2"),
        ("winner,loser,result", "1", "0.5"),
        ("model_a,model_b,winner_model_a,winner_model_b,winner_tie", "1,0,0", "0,0,1"),
    ],
)
def test_draws_are_read_from_their_column(points, header, win, draw):
    assert points(f"{header}\nnew,old,{win}\n" + f"new,old,{draw}\n" * 9) == NINE_DRAWS


@pytest.mark.parametrize("name", ["games", "wins", "Count", "repeats"])
def test_a_count_has_several_names(points, name):
    assert points(f"winner,loser,{name}\nnew,old,90\nold,new,10\n") == {"new": (90, 100), "old": (10, 100)}


@pytest.mark.parametrize(
    "text",
    [
        "a,b,score_a,score_b,count\nnew,old,60,40,100\n",
        "a,b,score_a,score_b,games\nold,new,40,60,100\n",
        "a,b,score_a,score_b,games,winner\nnew,old,60,40,100,new\n",
        "a,b,result,count\nnew,old,60-40,100\n",
        "winner,loser,score,games\nnew,old,60-40,100\n",
        "a,b,result,count\nnew,old,59.5-39.5,99\nnew,old,1/2-1/2,1\n",
        "a,b,score_a,score_b,draws,games\nnew,old,50,30,20,100\n",
        "a,b,score_a,score_b,draws,games\nnew,old,60,40,20,100\n",
        "a,b,wins,draws,losses,games\nnew,old,50,20,30,100\n",
        "player1,player2,wins1,wins2,games\nnew,old,50,30,100\n",
    ],
    ids=short,
)
def test_totals_of_60_to_40_give_a_lead_of_70(rated, text):
    table = rated(text, anchor="old=0")
    assert (table.rows[0].bot, round(table.rows[0].elo), table.games) == ("new", 70, 100)


@pytest.mark.parametrize(
    ("text", "games", "said"),
    [
        ("id,a,b,winner\n1,new,old,new\n1,new,old,new\n2,new,old,old\n", (1, 2), "1 game whose id and result"),
        ("match,team1,team2,result\n" + BOTH_SIDES, (8, 10), "10 games whose match and result"),
        ("winner,loser\nnew,old\nold,new\nnew,BYE\n", (1, 2), "1 game with an unknown player or a bye"),
        ("a,b,score_a,score_b,status\nnew,old,1,0,final\nnew,old,0,0,Postponed\n", (1, 1), "1 game without a result"),
        ("white,black,winner,status\nnew,old,white,mate\nnew,old,,aborted\n", (1, 1), "1 game without a result"),
    ],
    ids=short,
)
def test_rows_that_are_no_further_game_are_left_out(rated, text, games, said):
    table = rated(text, prior=1)
    assert {row.bot: (row.wins, row.games) for row in table.rows}["new"] == games and said in table.caveats[0]


ZERO_ONE = "new,old,0\n" * 9 + "new,old,1\n"
JSON_DRAW = "".join(json.dumps({"winner": "new", "loser": "old", "how": how}) + "\n" for how in ("mate", "draw"))


@pytest.mark.parametrize(
    ("text", "cause", "fixes"),
    [
        (
            "a,b,winner\nnew,old,new\n" + "new,old,\n" * 9,
            "line 3: the winner is blank",
            {"blank=draw": (5.5, 10), "blank=skip": (1, 1)},
        ),
        ("a,b,winner\nnew,old,new\nnew,old,None\n", "line 3: the winner is blank", {"blank=draw": (1.5, 2)}),
        (
            "player1,player2,winner\n" + ZERO_ONE,
            'line 2: the winner "0" is unclear',
            {"a=player1,b=player2,result=winner": (1, 10), "a=player2,b=player1,result=winner": (9, 10)},
        ),
        (
            "player1,player2,result\n" + ZERO_ONE,
            "line 2: the result is unclear",
            {"a=player1,b=player2,result=result": (1, 10), "a=player2,b=player1,result=result": (9, 10)},
        ),
        (
            "bot0,bot1,winner\nnew,old,1\n",
            "line 2: the winner is unclear",
            {"a=bot0,b=bot1,result=winner": (1, 1), "a=bot1,b=bot0,result=winner": (0, 1)},
        ),
        (
            "a,b,score_a,score_b,count\nnew,old,60,30,100\n",
            "line 2: the scores do not add up",
            {"repeats=count": (100, 100), "ignore=count": (1, 1)},
        ),
        (
            "a,b,score_a,score_b,winner\nnew,old,70,80,new\nnew,old,1,1,new\nnew,old,1,2,old\n",
            "line 2: the scores and another column disagree",
            {"score_a=,score_b=": (2, 3)},
        ),
        ("a,b,winner,result\nnew,old,new,0-1\n", "line 2: the result and another", {"result=": (1, 1)}),
        ("winner,loser,count,draws\nnew,old,4,3\nold,new,1,3\n", "same draws", {"draws=draws": (7, 11)}),
        (
            "winner,loser,sets,games\nnew,old,2,34\n",
            "length of one match",
            {"ignore=games": (1, 1), "count=games": (34, 34)},
        ),
        ("winner,loser,games\nnew,old,7\nnew,old,5\n", "length of one match", {"ignore=games": (2, 2)}),
        ("match_id,winner,loser\n1,new,old\n1,new,old\n", "of a series", {"game=": (2, 2), "game=match_id": (1, 1)}),
        ("winner,loser,games,draws\nnew,old,4,2\n", "may or may not include", {"count=games": (5, 6)}),
        ("winner,loser,games\nnew,old,11-5 11-7\n", "is not a number", {"ignore=games": (1, 1)}),
        ('{"winner": "new", "loser": "old", "games": [1, 2]}', "holds a list", {"ignore=games": (1, 1)}),
        ("winner,loser,count,deal\nnew,old,4,x\n", "cannot share a deal", {"deal=": (4, 4)}),
        ("winner,loser\nnew,None\n", 'the loser "None" seems to stand for', {"names=any": (1, 1)}),
        (
            "match,a,b,winner\n1,new,old,new\n1,old,new,new\n2,new,old,old\n2,old,new,old\n",
            "line 3: each match has two rows",
            {"game=match": (1, 2), "game=": (2, 4)},
        ),
        ("team1,team2,result\n" + NO_LABELS, "listed from both sides", {"game=": (16, 20)}),
        ("a,b,wins,losses\nnew,old,6,4\nold,new,4,6\n", "listed from both sides", {"game=": (12, 20)}),
        ("winner,loser,n\nnew,old,9\n", "may be a number of games", {"count=n": (9, 9), "ignore=n": (1, 1)}),
        ("left,right,winner,weight\nnew,old,left,2\n", "a number of games", {"count=weight": (2, 2)}),
        ("winner,loser,wins,games\nnew,old,9,10\n", '"wins" is not read', {"count=wins": (9, 9)}),
        ("winner,loser,count,num_draws\nnew,old,2,2\n", "a number of draws", {"draws=num_draws": (3, 4)}),
        ("winner,loser,drawn\nnew,old,no\nnew,old,yes\n", "line 3: .* a draw", {"draw=drawn": (1.5, 2)}),
        ("winner,loser,how\nnew,old,mate\nnew,old,Draw\n", "line 3: .* a draw", {"status=how": (1.5, 2)}),
        (JSON_DRAW, "line 2: .* a draw", {"status=how": (1.5, 2), "ignore=how": (2, 2)}),
        ("winner,loser,void\nnew,old,0\nnew,old,1\n", "line 3: .* does not count", {"ignore=void": (2, 2)}),
        ("winner,loser,loser2\nnew,old,cy\n", "another player", {"ignore=loser2": (1, 1)}),
        ("player1,player2,player4,winner\nnew,old,cy,new\n", "another player", {"ignore=player4": (1, 1)}),
        ("a,b,score_a,score_b,won by\nnew,old,70,80,new\n", "may be the winner", {"winner=won by": (1, 1)}),
    ],
    ids=short,
)
def test_an_ambiguous_file_is_refused_and_each_suggested_fix_works(points, text, cause, fixes):
    with pytest.raises(ValueError, match=cause) as refusal:
        points(text)
    for columns, games in fixes.items():
        assert f"columns={columns!r}" in str(refusal.value)
        assert points(text, columns)["new"] == games


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("home,away,result\nx,y,02-Jan\n", "turned a score into a date"),
        ("home,away,result\nx,y,02:01:00\n", "turned a score into a date or a time"),
        ("a,b,result\nx,y,0.6\n", "A share of wins"),
        ("a,b,result\nx,y,6-4 4-6\n", "is unclear"),
        ("left,right,result\nx,y,L\n", '"L" is unclear'),
        ("home,away,result\nx,y,A\nx,y,B\n", 'line 3: the result "B" is unclear'),
        ("winner,loser\nx,y\nDraw,Draw\n", 'line 3: the winner "Draw" seems to stand for a draw'),
        ("a,b,score_a,score_b,is_draw\nx,y,2,1,true\n", "line 2: the scores and another column disagree"),
        ("winner,loser,winner_score,loser_score,games\nx,y,60,40,100\n", '"winner_score" is not read'),
        ("a,b,winner,wins_a,wins_b,count\nx,y,x,60,40,100\n", "may be a total of the games"),
        ("a,b,wins,losses,games\nx,y,6,5,10\n", "is not the sum"),
        ("a,b,result,count\nx,y,6-4,10\nx,z,7-3,10\ny,z,8-3,10\n", "line 4: the scores do not add up"),
    ],
    ids=short,
)
def test_a_wrong_file_is_refused_with_the_cause(rated, text, cause):
    with pytest.raises(ValueError, match=cause):
        rated(text)


def test_several_columns_can_be_ignored(points):
    for columns in "ignore=n,ignore=Void", {"ignore": ["n", "void"]}:
        assert points("winner,loser,n,void\nnew,old,9,1\n", columns)["new"] == (1, 1)


def test_a_winner_after_equal_scores_is_noted(rated):
    table = rated("a,b,score_a,score_b,winner\nx,y,1,1,x\nx,y,1,2,y\n")
    assert table.rows[0].wins == 1 and not table.caveats and "In 1 row the winner disagrees" in table.notes[0]


@pytest.mark.parametrize(
    "text", ["id,winner,loser,judge\n1,x,y,ann\n1,x,y,bo\n", "winner,loser,weight\nx,y,Heavy\nx,y,Light\n"]
)
def test_a_column_that_describes_each_game_leaves_every_row_a_game(points, text):
    assert points(text) == {"x": (2, 2), "y": (0, 2)}
