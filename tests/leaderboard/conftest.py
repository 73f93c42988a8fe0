import shutil

import pytest

from hbench_leaderboard.building import build_site
from leaderboard.invented import invent_league


@pytest.fixture(scope="session")
def league(tmp_path_factory):
    """A folder with `submissions` of every sort and their `report.json`."""
    folder = tmp_path_factory.mktemp("league")
    invent_league(folder)
    return folder


@pytest.fixture(scope="session")
def site(league):
    """In a folder within a folder, so that serving `league` puts it under a sub-path."""
    build_site(league / "lab" / "site", league / "submissions", league / "report.json")
    return league / "lab" / "site"


@pytest.fixture(scope="module")
def browser():
    """Not for the whole run: Playwright holds this thread's event loop, which other tests need."""
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=program) as chromium:
        yield chromium
