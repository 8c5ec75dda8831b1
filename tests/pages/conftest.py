"""A real browser for the tests of the report and the explorer."""

import importlib
import os
import shutil

import pytest

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def unavailable(reason):
    if os.environ.get("WCOUNT_TEST_REQUIRE_ALL") == "1":
        pytest.fail(f"{reason}, and WCOUNT_TEST_REQUIRE_ALL is set")
    pytest.skip(reason)


def needed(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        unavailable(f"{module} is not installed")


@pytest.fixture(scope="module")
def web_extra():
    needed("starlette")
    needed("uvicorn")


@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not executable:
        unavailable("there is no Chromium on PATH")
    with needed("playwright.sync_api").sync_playwright() as playwright:
        arguments = [
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]
        chromium = playwright.chromium.launch(executable_path=executable, args=arguments)
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser):
    """Open a page. The test fails if its script fails or it asks for anything from elsewhere."""
    pages, faults = [], []

    def open_page(url, width=1200):
        page = browser.new_page(viewport={"width": width, "height": 900})
        pages.append(page)
        own = (url, "blob:", "data:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults
