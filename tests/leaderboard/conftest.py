import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from leaderboard.invented import build_site, invent_league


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


@pytest.fixture
def visit(browser, site):
    """A test that uses it also fails on a console error, or a request that leaves the site."""
    contexts, faults, folder = [], [], f"{site.as_uri()}/"

    def open_page(path, base=folder, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(base) or faults.append(request.url))
        page.goto(base + path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="module")
def served(site, league):
    """The site's address, under a sub-path."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=league)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/lab/site/"
        server.shutdown()
