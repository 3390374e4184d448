"""Tests that apply to both built-in games, including the catalogues and seeded games that must never change."""

import json
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import msgpack
import pytest

from arena.games import Ruleset
from arena.workbench.game_check import repeatability
from arena.workbench.game_check.check import check_game

PINNED = json.loads((Path(__file__).parent / "pinned.json").read_text())
PAGES = Path(__file__).parents[2] / "docs" / "rules"


def digest(data):
    return sha256(msgpack.packb(data)).hexdigest()[:16]


@pytest.mark.slow
def test_the_game_is_sound(ruleset, monkeypatch):
    # The pinned games already reveal any dependence on hash order, so no new process is needed.
    monkeypatch.setattr(repeatability, "_PYTHON_HASH_SEEDS", ())
    assert check_game(ruleset, games=1) == []


def test_play_refuses_all_but_the_legal_actions_of_acting_seats(ruleset, decisions):
    game = ruleset.start(b"refusals")
    others = [*range(-1, len(ruleset.catalogue) + 1), "flip", "cover", "pick A", None]
    for count, (seat, action) in zip(range(60), decisions(game), strict=False):
        view = game.view(seat)
        tries = [(seat, other) for other in others[count % 10 :: 10] if other not in game.legal(seat)]
        for who, what in [*tries, *[(one, action) for one in range(game.players) if one not in game.acting()]]:
            with pytest.raises(ValueError, match=r"not legal|not to act"):
                game.play(who, what)
        assert game.view(seat) == view


def test_the_catalogue_and_a_seeded_game_never_change(ruleset, decisions):
    """Trained policies depend on the first digest. If the second must change, raise the game's `version`."""
    game = ruleset.start(b"pinned", [None])
    story = [(seat, action, game.view(seat)) for seat, action in decisions(game)]
    played = digest([story, game.events(None), game.scores(), game.ranks(), game.stats()])
    assert [digest(ruleset.catalogue), played] == PINNED[str(ruleset)]


def test_the_help_and_the_rules_page_name_all_that_is_public(ruleset, decisions):
    game = ruleset.start(b"help", [None])
    actions = {str(action).split()[0] for _, action in decisions(game)}
    kinds = {entry["kind"] for entry in ruleset.catalogue} or actions
    events = game.events(None)
    assert set(game.view(0)) <= set(game.view_help)
    assert {event["kind"] for event in events} <= set(game.event_help)
    choices = [choice for option in game.settings for choice in option.choices]
    fields = {field for event in events for field in event}
    page = (PAGES / f"{game.name}.md").read_text()
    names = [*ruleset.options, *choices, *game.view_help, *game.event_help, *kinds, *fields, *game.stats()]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_the_words_for_different_choices_differ(assets_ruleset, decisions):
    game = assets_ruleset.start(b"words")
    for seat, _ in decisions(game):
        assert len({game.describe(seat, action) for action in game.legal(seat)}) == len(game.legal(seat))


def test_all_options_given_back_make_the_same_ruleset(ruleset):
    assert str(Ruleset(ruleset.game.name, ruleset.players, ruleset.options)) == str(ruleset)


def test_importing_the_games_stays_light():
    code = "import sys; from arena.games import Ruleset as R; R().start(b''); R('cover-cover'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"trio", "numpy", "dataclasses", "subprocess", "arena.games.default_sampler"} & set(loaded)
