"""The steps that turn a bot's files into a program that can run.

First, `files.py` reads the files from a script, a directory or an archive, within limits on their size. `source.py`
then works out how to build and start the bot, and returns a `Source`. It uses `manifest.py` to parse bot.toml and
inline metadata, and `compiled_languages.py` for compiled bots that have no bot.toml. None of this runs any of the bot's
code.

Next, the `Preparer` in `prepare.py` turns a `Source` into a `Program`. It installs the bot's Python packages with
`packages.py`, runs its build in the sandbox with `build.py`, and stores the results in the cache that `cache.py`
describes. Every bot goes through the `Preparer`, so it enforces the rules for competitors' code.

Read `source.py` first, and then `prepare.py`.
"""
