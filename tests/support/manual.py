"""Reading the manual's pages, and following a guide as its reader would."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def section(page, heading):
    """The text under a heading, up to the next heading of the same or a higher level."""
    text = (DOCS / page).read_text()
    start = re.search(rf"(?m)^(#+) {re.escape(heading)}$", text)
    return re.split(rf"\n\n#{{1,{len(start[1])}}} ", text[start.end() :])[0]


def code_blocks(text):
    """Each fenced block as (language, code)."""
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text)


def _comparable_lines(output, has_fixed_numbers):
    """The words of each line, without those that differ from run to run."""
    output = re.sub(r"[\d.]+ [µm]?s\b|(?<=arena replay )\d+|-{2,}|(?<=Wrote ).*(?=/site/)", "", output)
    if not has_fixed_numbers:
        output = re.sub(r"\S*\d\S*|\b[a-f]{7}\b", "", output)
    return [" ".join(line.split()) for line in output.splitlines()]


class Reader:
    """Runs a guide's commands in a shell, and saves each Python block whose first line is a comment with a file name.

    A block of plain text must be part of what the commands before it printed. In it, `...` stands for omitted lines.
    """

    def __init__(self, arena, has_fixed_numbers=False):
        self.directory, self.has_fixed_numbers = arena.folder, has_fixed_numbers
        self.environment = arena.environment | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        self.printed = {}  # The latest output of each subcommand of `arena`.

    def follow(self, text):
        output = ""
        for language, code in code_blocks(text):
            if language == "python" and (name := re.match(r"# (\S+\.py)\n", code)):
                (self.directory / name[1]).write_text(code)
            elif language == "sh":
                output = "".join(map(self.run, code.splitlines()))
            elif language == "text":
                self.check_output(code, output)

    def check_output(self, shown, output):
        printed = _comparable_lines(output, self.has_fixed_numbers)
        # With fixed numbers the order is fixed too, and searching an iterator enforces it. Otherwise bots may swap.
        remaining = iter(printed) if self.has_fixed_numbers else printed
        expected = [line for line in _comparable_lines(shown, self.has_fixed_numbers) if line not in ("", "...")]
        missing = [line for line in expected if line not in remaining]
        assert not missing, f"The guide shows {missing}, but the commands printed:\n{output}"

    def run(self, line):
        """Run one line of a shell block. Return its stdout and stderr together."""
        program, *arguments = shlex.split(line, comments=True)
        if program == "cd":
            self.directory /= arguments[0]
            return ""
        how = {"cwd": self.directory, "env": self.environment, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(line, shell=True, text=True, **how)
        assert done.returncode == 0, f"{line}\n{done.stdout}"
        self.printed[arguments[0]] = done.stdout
        return done.stdout
