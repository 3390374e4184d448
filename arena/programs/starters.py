"""The starter bots that `arena new` writes."""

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
_C_KIT = ("arena.c", "arena.h")


def starter_files(language: str) -> Files:
    """A bot with its kit."""
    files = read_files(shipped(f"protocol/kits/{language}"))
    return {**files, **{name: shipped(f"protocol/kits/c/{name}").read_bytes() for name in _C_KIT * (language == "cpp")}}


def is_starter(files: Files) -> bool:
    """Return whether these are the files of an unchanged starter, under any names."""
    return any(sorted(files.values()) == sorted(starter_files(language).values()) for language in LANGUAGES)
