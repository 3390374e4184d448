"""Names of students and their bots: comparing the spellings in rosters and exports, and drawing pseudonyms."""

import re
import secrets
import unicodedata
from collections.abc import Callable
from itertools import count

from arena.programs.source import MAX_NAME_LENGTH
from arena.text import escape_controls, name_key

_PSEUDONYM_ADJECTIVES = """
able agile azure bold brisk calm clever cosmic daring deft eager fleet gentle golden humble jolly keen lively lucky
mellow merry nimble plucky proud quick quiet rapid shrewd silver steady swift witty
"""
_PSEUDONYM_ANIMALS = """
alpaca badger beaver bison condor cougar dolphin falcon gazelle gecko gibbon heron ibex iguana jackal koala lemur
lynx magpie marmot meerkat narwhal ocelot osprey otter panda pelican puffin quokka tapir toucan walrus
"""
_MAX_PSEUDONYM_TRIES_WITHOUT_NUMBER = 20


def normalise_name(name: str) -> str:
    """Return a name in lower case, without spaces or punctuation."""
    return "".join(sign for sign in name_key(name) if unicodedata.category(sign)[0] in "LMN")


def spellings(name: str) -> set[str]:
    """Return the ways in which an export may spell a name: each rotation of its words, joined and in lower case.

    For example, a roster's "Student One" is onestudent in Canvas's file names.
    """
    words = [normalise_name(word) for word in re.split(r"[\s,]+", name)]
    return {"".join(words[turn:] + words[:turn]) for turn in range(len(words))} - {""}


def unaccented(name: str) -> str:
    """Return a name without its accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))


def could_be_same_person(one: str, other: str) -> bool:
    """Return whether two names could be the same person's, because one has all the words of the other."""
    first, second = (
        {normalise_name(word) for word in re.split(r"[\s,-]+", unaccented(name))} - {""} for name in (one, other)
    )
    return first <= second or second <= first or normalise_name(one) in spellings(other)


def labelled(name: str, label: str) -> str:
    """Return "NAME (LABEL)", or only the name if the label is empty, shortened to the maximum length of a name."""
    ending = f" ({label[-24:]})" if label else ""
    return escape_controls(name)[: MAX_NAME_LENGTH - len(ending)].strip() + ending


def draw_pseudonym(is_free: Callable[[str], bool]) -> str:
    """Return a random bot name, such as brisk-otter, for which `is_free` is true.

    The name is random because one that was derived from the student's name could reveal the student.
    """
    for tries in count():
        name = f"{secrets.choice(_PSEUDONYM_ADJECTIVES.split())}-{secrets.choice(_PSEUDONYM_ANIMALS.split())}"
        if tries >= _MAX_PSEUDONYM_TRIES_WITHOUT_NUMBER:
            name += f"-{secrets.randbelow(9000) + 1000}"
        if is_free(name):
            break
    return name
