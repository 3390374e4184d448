"""Names for students' bots that do not reveal the student."""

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


def draw_pseudonym(is_free: Callable[[str], bool]) -> str:
    """Return an unused bot name. It is random, because a name derived from the student's could be guessed."""
    for tries in count():
        name = f"{secrets.choice(_ADJECTIVES.split())}-{secrets.choice(_ANIMALS.split())}"
        if tries >= _PLAIN_TRIES:
            name += f"-{secrets.randbelow(9000) + 1000}"
        if is_free(name):
            break
    return name
