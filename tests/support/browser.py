"""Fixtures and helpers for testing pages in a real browser."""

import os
import shutil
from pathlib import Path

import pytest

OWN = ("file:", "http://127.0.0.1:", "https://127.0.0.1:")
CHROMIUMS = "chromium-headless-shell", "chromium", "chromium-browser"  # The first opens a page in half the time.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
AXE = Path(__file__).parents[2] / ".tools/node_modules/axe-core/axe.min.js"
# Only colours differ between the themes. A phone's width is the harder case, since tables scroll there.
AUDIT = """async () => {
    const found = [];
    for (const [theme, rules] of [["light", {}], ["dark", { runOnly: ["color-contrast", "link-in-text-block"] }]]) {
        document.documentElement.dataset.theme = theme;
        const { violations } = await axe.run({ preload: false, resultTypes: ["violations"], ...rules });
        const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
        found.push(...serious.map(({ id, nodes }) => `${theme} ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`));
    }
    return found;
}"""


def required(found, what):
    """Return `found` if it is truthy. Otherwise skip the test, or fail it in CI, because a tool is missing.

    `scripts/test` installs these tools where it can.
    """
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"there is no {what}")
    return found


@pytest.fixture(scope="module")  # While Playwright is open, its event loop owns the thread.
def browser():
    chromium = required(next(filter(None, map(shutil.which, CHROMIUMS)), None), "chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)  # The limit only keeps a broken test from hanging.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser):
    """Yield a browser page. Fail the test if the page logs an error, opens a dialog or makes a non-local request.

    A test that makes requests fail sets `page.may_fail`, and a test that expects a dialog sets `page.may_ask`.
    """
    page = browser.new_page(ignore_https_errors=True)
    page.set_default_timeout(90_000)
    page.may_fail, page.may_ask, problems = False, False, []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))

    def answer(dialog):
        if not page.may_ask:
            problems.append(dialog.message)
        dialog.accept() if dialog.type == "confirm" else dialog.dismiss()

    page.on("dialog", answer)
    page.on("request", lambda sent: sent.url.startswith(OWN) or problems.append(sent.url))
    yield page
    if not page.is_closed():
        page.unroute_all(behavior="ignoreErrors")  # A test's handler may be in the middle of a request.
    page.close()
    assert [one for one in problems if not (page.may_fail and one.startswith("Failed to load resource"))] == []


def send_bot(page, code, name=None, filename="bot.py"):
    """Upload a bot through the form on the Submit page."""
    page.set_input_files("#file", {"name": filename, "mimeType": "text/plain", "buffer": code.encode()})
    if name is not None:
        page.fill("#name", name)
    page.click("#send")


def add_axe(page):
    """Load axe-core into every page that is opened from now on."""
    page.add_init_script(path=required(AXE.exists() and AXE, "axe-core in .tools"))


def serious_violations(page):
    """Run axe-core on the page in both themes, and return its serious and critical accessibility violations."""
    return page.evaluate(AUDIT)
