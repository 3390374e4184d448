"""The starter bots that `arena new` writes."""

from hashlib import blake2b

from arena.programs.files import Files, read_files
from arena.shipped import shipped

LANGUAGES = {
    "python": ".py",
    "javascript": ".js",
    "c": ".c",
    "cpp": ".cpp",
    "java": ".java",
    "rust": ".rs",
    "go": ".go",
}
_C_KIT_FILE_NAMES = ("arena.c", "arena.h")
# Stored bots can be starters from earlier releases. So when you edit a starter, add its digest and keep the old one.
_STARTER_DIGESTS = {
    # Release 1.0.
    *("f05847ac8a915d44", "9eca21ab1794df4f", "12658092096f83ff"),
    # Release 1.1.
    *("cc289b38c995d52c", "d6746a4f1c89e60b", "0f37e19613e2741a", "b721183a277a2344"),
    *("0507370429312b8a", "d722d3fd2e812ffb", "bcf86716f2a6a13a"),
    # Release 2.0.
    *("59e717ab35e7c296", "9596d3f8e8d7cd81", "9d79f74539a028bb", "c91d5836f7a34053"),
    *("ed8e82cc832cc793", "bc9ccda25f9f5afd", "2cd4c95305772721"),
}


def starter_files(language: str) -> Files:
    """Return the files of the starter bot for a language, including the kit that it needs."""
    files = read_files(shipped(f"protocol/kits/{language}"))
    return {
        **files,
        **{name: shipped(f"protocol/kits/c/{name}").read_bytes() for name in _C_KIT_FILE_NAMES * (language == "cpp")},
    }


def is_starter(files: Files) -> bool:
    """Return whether these files are an unchanged starter bot from any release. The files' names are ignored."""
    return _digest_of_contents(files) in _STARTER_DIGESTS


def _digest_of_contents(files: Files) -> str:
    digests = sorted(blake2b(content).digest() for content in files.values())
    return blake2b(b"".join(digests), digest_size=8).hexdigest()
