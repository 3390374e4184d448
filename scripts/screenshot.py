"""Make docs/site.png: play a small league, publish it, and screenshot its standings and a replay side by side.

Run it from a checkout with the extra "test" installed and chromium on PATH: python scripts/screenshot.py [FILE.png]
"""

import base64
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

PICTURE = Path(__file__).resolve().parent.parent / "docs" / "site.png"
WIDTH, HEIGHT, SCALE = 1140, 800, 0.62
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-lcd-text"]
SIMPLE_BOTS = {"pairs": ("pair", "take"), "raider": ("challenge", "answer", "pair")}
SIMPLE_BOT = """from arena_protocol import play
play(lambda turn: turn.rng.choice([one for one in turn.legal if one.kind in {kinds}] or turn.legal), games=64)
"""


def publish(folder: Path) -> Path:
    """Play a small league in a directory, publish its site, and return the path of the front page."""

    def arena(*arguments: str) -> None:
        command = [sys.executable, "-m", "arena", *arguments, "--league", "league"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    for name, kinds in SIMPLE_BOTS.items():
        (folder / f"{name}.py").write_text(SIMPLE_BOT.format(kinds=kinds))
    for _ in range(5):
        arena("run", "random", "greedy", "tactician", *(f"{name}.py" for name in SIMPLE_BOTS), "--deals", "3")
    arena("publish", "site")
    return folder / "site" / "index.html"


def save_screenshot(page: Page, front: Path, target: Path) -> None:
    """Save one image that shows the site's front page beside a replay."""
    page.goto(front.as_uri())
    shots = [page.screenshot()]
    page.emulate_media(color_scheme="dark")
    page.locator(".featured-games a").first.click()
    page.wait_for_selector(".seat")
    for _ in range(100):  # Step forward to a challenge in progress, once the stacks have grown.
        page.keyboard.press("ArrowRight")
        if (
            page.locator(".contested").count()
            and page.locator(".set").count() > 11
            and page.locator(".duel .card").count() > 1
        ):
            break
    page.add_style_tag(content=".felt { background: #134536 }")  # A gradient would enlarge the PNG file.
    shots.append(page.screenshot())
    page.goto("about:blank")
    images = "".join(f'<img src="data:image/png;base64,{base64.b64encode(shot).decode()}">' for shot in shots)
    page.set_content(f"<style>body {{ display: flex; margin: 0 }} img {{ width: {WIDTH}px }}</style>{images}")
    page.set_viewport_size({"width": 2 * WIDTH, "height": HEIGHT})
    page.screenshot(path=target)


def main() -> None:
    chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not chromium:
        sys.exit("There is no chromium on PATH. Install it first.")
    target = Path(sys.argv[1]) if sys.argv[1:] else PICTURE
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=SCALE, bypass_csp=True)
        save_screenshot(page, publish(Path(folder)), target)
    print(f"Wrote {target}, {target.stat().st_size // 1024} KB.")


if __name__ == "__main__":
    main()
