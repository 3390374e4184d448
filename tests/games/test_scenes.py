"""Tests of the scene that a game draws with its class keyword `scene`."""

from pathlib import Path

import pytest

from arena.games import Ruleset
from arena.games.scene_parts import SceneParts
from arena.workbench.game_check.check import check_game
from tests.support.games import COIN


@pytest.mark.parametrize(
    ("parts", "problem"),
    [
        ("Grid(3, 3)", "what `scene` returns must be a list of Grid, Cards, Count and text"),
        ("[{'grid': 3}]", "a part must be a Grid, Cards, a Count or text"),
        ("[Grid(0, 3)]", "the columns of a Grid must be a number from 1 to 100"),
        ("[Grid(3, 10**9)]", "the rows of a Grid must be a number from 1 to 100"),
        ("[Grid(3, 3, [(0, 0)])]", "a piece must be a Piece"),
        ("[Grid(3, 2, [Piece(0, 2)])]", "within 3 columns and 2 rows"),
        ("[Grid(3, 3, [Piece(2, 0, width=2)])]", "within 3 columns and 3 rows"),
        ("[Grid(3, 3, [Piece(0, 0, seat=2)])]", "the seat of a Piece must be a seat"),
        ("[Grid(3, 3, [Piece(0, 0, color='#f00')])]", "the color of a Piece must be one of blue, red"),
        ("[Grid(3, 3, style='hex')]", "the style of a Grid must be one of plain"),
        ("[Cards('Hand', 'AS')]", "the cards of Cards must be a list"),
        ("[Cards('Hand', iter(str, 0))]", "200 items at most"),
        ("[Count('Gold', [1])]", "must be a str, an int or a float"),
        ("[Count('Gold', 'much', most=3)]", "must be finite numbers"),
        ("[game.calls[0]]", "IndexError"),
        ("[str(1 / len(game.acting()))]", "fails when it is shown after its end"),
    ],
)
def test_the_check_says_what_is_wrong_with_a_scene(arena, parts, problem):
    source = "from arena.games.scene import *" + COIN.replace("(Game)", f"(Game, scene=lambda game: {parts})")
    (found,) = check_game(Ruleset(str(arena.folder / arena.write("coin.py", source))), 1)
    assert problem in found


def test_the_check_finds_a_secret_in_a_seats_scene(arena):
    source = (Path(__file__).parents[2] / "examples/dilemma/dilemma.py").read_text()
    leaky = source.replace("game.rounds if seat is None else len(game.moves[1]) + 1", "game.rounds")
    (found,) = check_game(Ruleset(str(arena.folder / arena.write("leaky.py", leaky))), 1)
    assert "`scene` shows seat 0 something that is not in its view" in found


@pytest.mark.parametrize(
    ("name", "options", "moves", "size", "pieces"),
    [
        ("tic_tac_toe", {}, ["x(0,2)", "o(1,0)"], (3, 3), {(2, 0): "blue", (0, 1): "red"}),
        ("connect_four", {"rows": 5}, ["x1", "o1"], (7, 5), {(1, 4): "red", (1, 3): "yellow"}),
        ("othello", {}, ["d3"], (8, 8), {(3, 2): "black", (3, 3): "black", (4, 4): "white"}),
        ("go", {}, ["B a19", "W j2"], (19, 19), {(0, 0): "black", (8, 17): "white"}),
        ("chess", {}, ["e4", "Nf6"], (8, 8), {(4, 4): "white", (4, 6): None, (5, 2): "black"}),
    ],
)
def test_openspiel_s_boards_have_each_piece_where_it_was_played(name, options, moves, size, pieces):
    game, movers = Ruleset(f"openspiel:{name}", 2, options).start(b""), []
    for move in moves:
        movers += game.acting()
        game.play(movers[-1], game.state.string_to_action(move))
    flat = (parts := SceneParts(game)).flat()
    _, _, columns, rows, _ = flat["0"]
    drawn = {(x, y): color for y in range(len(rows)) for x, color, *_ in flat[f"0.{y}"]}
    assert (len(columns), len(rows)) == size and {cell: drawn.get(cell) for cell in pieces} == pieces
    assert parts.colors[movers[0]] == next(iter(pieces.values()))
