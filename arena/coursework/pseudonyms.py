"""Names for students' bots. They are drawn by lot: one that was worked out from a student's name could be guessed."""

import secrets
from collections.abc import Callable
from itertools import count

_ADJECTIVES = """
able agile azure bold brisk calm clever cosmic daring deft eager fleet gentle golden humble jolly keen lively lucky
mellow merry nimble plucky proud quick quiet rapid shrewd silver steady swift witty
"""
_ANIMALS = """
alpaca badger beaver bison condor cougar dolphin falcon gazelle gecko gibbon heron ibex iguana jackal koala lemur
lynx magpie marmot meerkat narwhal ocelot osprey otter panda pelican puffin quokka tapir toucan walrus
"""
_PLAIN_TRIES = 20


def pseudonym(is_free: Callable[[str], bool]) -> str:
    names = (_drawn(with_number=tries >= _PLAIN_TRIES) for tries in count())
    return next(filter(is_free, names))


def _drawn(with_number: bool) -> str:
    name = f"{secrets.choice(_ADJECTIVES.split())}-{secrets.choice(_ANIMALS.split())}"
    return f"{name}-{secrets.randbelow(9000) + 1000}" if with_number else name
