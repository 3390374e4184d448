from random import Random

import pytest

from arena.games import Ruleset

ASSETS_RULESETS = [
    *[(players, {"rules": rules}) for rules in ("classic", "advanced") for players in range(2, 7)],
    *[(2, {"rules": rules, "draft": False}) for rules in ("classic", "advanced")],
    *[(players, {"rules": "advanced", "improve": "top"}) for players in range(2, 7)],
    (2, {"rules": "advanced", "improve": "top", "draft": False}),
    (3, {"rounds": 3, "values": {"gold": 1, "car": 0}}),
    (4, {"ending": "million", "target": 400_000}),
    (2, {"ending": "two-wins", "winner": "rounds", "rules": "advanced"}),
]
COVER_RULESETS = [
    (2, {"pickup": "winner", "pile": "stack"}),
    (3, {"pickup": "winner", "pile": "queue"}),
    (4, {"pickup": "winner", "pile": "shuffle"}),
    (5, {"pickup": "random", "pile": "stack"}),
    (6, {"pickup": "random", "pile": "queue"}),
    (7, {"pickup": "random", "pile": "shuffle"}),
    (8, {"pickup": "choose", "pile": "stack"}),
    (2, {"pickup": "choose", "pile": "queue"}),
    (3, {"pickup": "choose", "pile": "shuffle"}),
]
ASSETS = [Ruleset("cover-your-assets", *rules) for rules in ASSETS_RULESETS]
COVER = [Ruleset("cover-cover", *rules) for rules in COVER_RULESETS]


@pytest.fixture(params=ASSETS, ids=str)
def assets_ruleset(request):
    return request.param


@pytest.fixture(params=COVER, ids=str)
def cover_ruleset(request):
    return request.param


@pytest.fixture(params=ASSETS + COVER, ids=str)
def ruleset(request):
    return request.param


@pytest.fixture
def decisions():
    """Return a function that plays a game at random, and yields each (seat, action) before it is applied."""

    def walk(game, seed=0):
        rng = Random(seed)
        while acting := game.acting():
            for seat in acting:
                legal = game.legal(seat)
                action = legal[int(rng.random() * len(legal))]
                yield seat, action
                game.apply(seat, action)

    return walk
