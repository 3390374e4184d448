"""The common mistakes in a bot, and how to mend each."""

import re

from arena.records import Fault

SHARED_STATE = (
    "It plays differently when it has several games at once, so it shares state between games.\n"
    "To mend it: keep what belongs to one game in turn.memory, not in a global, and draw chance from turn.rng."
    " Or call play(choose) without games=."
)
UNREPEATABLE = (
    "it plays the same deal differently each time, so its games cannot be repeated, and state that is shared"
    " between games cannot be detected. Draw chance from turn.rng, not from the random module or the clock."
)

# The first that matches "KIND: MESSAGE" counts.
_REMEDIES = (
    (r"(Syntax|Indentation|Tab)Error", "it has a syntax error, at the line shown above or just before it."),
    (
        r"No module named '([^'.]+)",
        "it imports {0}, which a bot does not have. If that is a file of yours, put both in a folder and give the"
        " folder as the bot. If it is a package, declare it at the top of the script:\n"
        '  # /// script\n  # dependencies = ["{0}"]\n  # ///',
    ),
    (r"NameError: name '(play)'", "import it at the top: from arena_protocol import play"),
    (r"NameError: name '(\w+)'", "import or define {0}, or check its spelling."),
    (
        r"^start: exited with status 0",
        'the script ended without calling play. End it with:\n  if __name__ == "__main__":\n      play(choose)',
    ),
    (r"^start: did not say", "call play(choose), and do less before it. The organiser sets the time to start."),
    (r"^start: cannot run", "check the command in bot.toml, and that this program is installed."),
    (
        r"^illegal: played None",
        "choose returned None. End every path through it with `return` and an element of turn.legal.",
    ),
    (r"^illegal", "return one element of turn.legal, itself: not its place in the list, its kind or a list."),
    (r"^timeout", "think for less than turn.time, and look for a loop that never ends."),
    (r"^memory", "use less, or ask the organiser for a higher limit."),
    (r"^protocol", "write only the protocol's messages to stdout, and one answer to each turn. Text goes to stderr."),
    (
        r"PermissionError|Operation not permitted",
        "the sandbox stopped it. A bot may read its own files and write to its working folder. It has no network,"
        " and cannot start another process.",
    ),
    (
        r"FileNotFoundError",
        "a lone script comes without the files beside it. Put them in a folder, and give that as the bot.",
    ),
    (r"BdbQuit|EOFError", "a bot has no terminal. Remove input() and breakpoint(), or use `arena replay --bot`."),
    (r"KeyError", "check the key. `arena rules` lists those of the view and of the events."),
)


def remedy(fault: Fault) -> str:
    for pattern, advice in _REMEDIES:
        if match := re.search(pattern, f"{fault.kind}: {fault.message}"):
            return advice.format(*match.groups())
    return "see the last line of the error above, and the line of your code before it."


def standard_name(script: str) -> str:
    module = script.removesuffix(".py")
    return (
        f"{script} has the name of a standard module. Outside the arena it hides that module from every script in its"
        f" folder, and inside it `import {module}` gives the standard one. Rename it, for example to my_{script}."
    )
