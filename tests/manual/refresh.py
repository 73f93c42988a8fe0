"""Writes the manual's generated parts again: python tests/manual/refresh.py [TUTORIAL...]

Without an argument, it writes the reference. A tutorial's name, such as eeg, runs it for its output and pictures.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from manual.reference import PAGES, generated
from manual.transcripts import DOCS, TUTORIALS, replayed

PICTURES = DOCS / "tutorials"


def photograph_report(name, folder):
    """Of a demo task, whose media are ours to show."""
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1000, "height": 900})
        tab.goto((folder / "demo.html").as_uri())
        if name == "retrieval":
            tab.locator(".signals tbody button").first.click()
        tab.add_style_tag(content=".track { padding: 1rem }")
        tab.locator("dialog" if name == "retrieval" else ".track").first.screenshot(
            path=PICTURES / f"{name}-report.png"
        )


def refresh_tutorial(name, folder):
    page = TUTORIALS[name]
    page.write_text(replayed(page.read_text(), folder))
    if name == "eeg":
        for part in ("perception", "confusions"):
            shutil.copy(folder / f"analysis/eeg-laser-{part}.png", PICTURES / f"eeg-{part}.png")
    elif (folder / "demo.html").exists():
        photograph_report(name, folder)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with TemporaryDirectory() as scratch:
            refresh_tutorial(name, Path(scratch))
    for name in () if sys.argv[1:] else PAGES:
        (DOCS / name).write_text(generated(name))
