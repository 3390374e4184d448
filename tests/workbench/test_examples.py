"""Tests that each example of `arena new --example` runs unchanged, and that its replays fit a phone's screen."""

import os
import site
import sys
from textwrap import dedent

import pytest

from tests.support.games import COIN, PAIRS

GAMES = {"whist": ("partner", 20), "ants": ("forager", 4), "dilemma": ("wary", 5), "packing": ("snug", 8)}


@pytest.fixture(scope="module")
def contest(module_arena):
    module_arena.tables = {}
    for name, (_, deals) in GAMES.items():
        assert f"Next: arena run {name}/tournament.toml" in module_arena("new", "--example", name).stdout
        module_arena.tables[name] = module_arena.run(f"{name}/tournament.toml", deals=deals, seed="s")
    return module_arena


def replay_of(contest, tournament):
    site = contest.folder / "site"
    ids = [game["id"] for game in contest.games(tournament=tournament)]
    return next(page for number in ids if (page := site / f"games/{number}.html").exists()).as_uri()


@pytest.mark.slow
@pytest.mark.parametrize("name", GAMES)
def test_each_game_is_sound_and_its_bot_beats_random(contest, name):
    assert "passed the check" in contest("check-game", f"{name}/{name}.py", "--games", 1).stdout
    rows = {row.bot: row for row in contest.tables[name].rows}
    assert rows[GAMES[name][0]].rank == 1 and rows[GAMES[name][0]].worst_rank < rows["random"].best_rank
    assert contest.tables[name].caveats == [] and not any(row.faults for row in rows.values())


@pytest.mark.slow
def test_always_defecting_wins_the_games_and_not_the_tournament(contest):
    assert [row.bot for row in contest.tables["dilemma"].rows][:3] == ["wary", "tit_for_tat", "defector"]
    assert contest.api.standings(game="dilemma", rank_by="place").rows[0].bot == "defector"


@pytest.mark.slow
def test_the_replays_are_drawn_and_fit_both_widths(contest, page):
    hostile = "<img src=x onerror=alert(1)>"
    view = f"return {{{hostile!r}: [[seat] * 40] * 3, 'long': [{hostile!r}] * 99, 'odd': [b'x', float('nan'), {{}}]}}"
    broken = PAIRS.replace("return {}", view).replace("teams=", "scene=lambda game: 1 / 0, teams=")
    contest.run("random", "greedy", game=contest.write("pairs.py", broken), deals=1)
    parts = f"[T := {hostile!r}, Cards(T, [T, None], 0), Cards(T, 5), Count(T, T), Grid([T], [T], [Piece(0, 0, T)])]"
    drawn = "from arena.games.scene import *" + COIN.replace("(Game)", f"(Game, scene=lambda game: {parts})")
    contest.run("random", "greedy", game=contest.write("coin.py", drawn), deals=1)
    contest("publish", "site")
    wanted = [(".suited", 52), (".piece.dot", 20), (".board .label", 4), (".worded", 14), (".chip", 99), (".card", 3)]
    for tournament, (selector, least) in enumerate(wanted, 1):
        for width in (1200, 360):
            page.set_viewport_size({"width": width, "height": 800})
            page.goto("about:blank")
            page.goto(replay_of(contest, tournament))
            assert page.locator(f"#table {selector}").count() >= least
            for _ in range(2):
                assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
                assert (hostile in page.locator("#table").text_content()) == (tournament > 4)
                page.keyboard.press("End")


def test_nothing_is_overwritten_and_a_wrong_name_is_explained(arena):
    arena("new", "--example", "Whist", "mine")
    assert "already exists" in arena.refuses("new", "mine", "--example", "ants")
    assert 'Did you mean "packing"' in arena.refuses("new", "--example", "pack")
    assert "is a directory" in arena.refuses("new", "--example", "ants", "ants.py")
    assert "--example NAME" in arena.refuses("new")


# Each engine knows the rules only through OpenSpiel, so it answers legally only if the adapter has told it every move.
ENGINES = {
    "uci": """
        for words in map(str.split, sys.stdin):
            if words[0] == "position":
                state = pyspiel.load_game("chess").new_initial_state()
                for move in words[3:]:
                    state.apply_action(state.parse_move_to_action(move))
            elif words[0] == "go":
                print("bestmove", pyspiel.chess.action_to_move(state.legal_actions()[0], state.board()).to_lan())
            answers = {"uci": "option name Skill Level type spin\\nuciok", "isready": "readyok"}
            print(answers.get(words[0], ""), flush=True)
    """,
    "gtp": """
        for words in map(str.split, sys.stdin):
            answer = ""
            if words[0] == "boardsize":
                state = pyspiel.load_game("go", {"board_size": int(words[1])}).new_initial_state()
            elif words[0] == "play":
                state.apply_action(state.string_to_action(" ".join(words[1:])))
            elif words[0] == "genmove":
                answer = state.action_to_string(action := state.legal_actions()[0]).split()[1].upper()
                state.apply_action(action)
            print(f"= {answer}\\n", flush=True)
    """,
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "bots", "options"), [("uci", ["strong", "weak"], {}), ("gtp", ["gnugo", "twin"], {"board_size": 5})]
)
def test_an_adapter_seats_an_engine_in_the_sandbox(arena, name, bots, options):
    arena("new", "--example", name)
    top = f"import sys; sys.path += {site.getsitepackages()}; import pyspiel"
    arena.write(f"{name}/engine.py", top + dedent(ENGINES[name]))
    arena.write(f"{name}/bot.toml", f'command = "python {name}.py"')
    engines = {bot: {"engine": f"{os.path.realpath(sys.executable)} engine.py"} for bot in bots}
    settings = {"param": engines, "allow": ["*=processes"], "options": options, "openings": 3, "move_time": 30}
    arena.run(f"{name}/tournament.toml", *(f"{bot}=./{name}" for bot in bots), deals=1, seed="s", **settings)
    assert [(game["faults"], game["decisions"] > 6) for game in arena.games()] == [([], True)] * 2
