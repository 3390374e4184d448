"""Formatting results as text for the terminal, and as Markdown, HTML, LaTeX, CSV and JSON.

The modules here take results that other packages have computed, and return strings. They print nothing.

Read `tables.py` first. A report is a list of paragraphs and `TextTable`s, which `document` formats and escapes. Bots
choose their own names and messages, so all such text must be escaped before it is shown.

Each other module formats one kind of result, and is named after it. `standings.py` is the largest, and the site reuses
its formats for numbers.
"""
