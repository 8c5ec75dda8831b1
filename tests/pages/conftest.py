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
def tab():
    """One for all of a file's tests, as a new window costs more than most of them."""
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not executable:
        unavailable("there is no Chromium on PATH")
    with needed("playwright.sync_api").sync_playwright() as playwright:
        arguments = [
            "--disable-background-networking",
            "--disable-gpu",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]
        chromium = playwright.chromium.launch(executable_path=executable, args=arguments)
        yield chromium.new_page()
        chromium.close()


@pytest.fixture
def visit(tab):
    """Open a page. The test fails if its script fails or it asks for anything from elsewhere."""
    own, faults = ["blob:", "data:"], []
    listeners = {
        "request": lambda sent: sent.url.startswith(tuple(own)) or faults.append(sent.url),
        "pageerror": lambda error: faults.append(error),
        "console": lambda line: "Security Policy" in line.text and faults.append(line.text),
    }

    def open_page(url, width=1200):
        own.append(url)
        tab.set_viewport_size({"width": width, "height": 900})
        tab.goto(url)
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults
