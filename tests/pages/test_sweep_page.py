"""The page of wcount bench, in a browser."""

import pytest

NAME = "<img src=x onerror=alert(1)>.txt"


@pytest.mark.parametrize(
    ("lists", "cells", "charts"), [(("-j", "1,2", "-p", "1,auto"), 4, 2), (("-j", "1"), 1, 0)]
)
def test_sweep_page(cli, tmp_path, visit, lists, cells, charts):
    (tmp_path / NAME).write_text("red red blue")
    done = cli("bench", NAME, *lists, "--repeats", "1", "-o", "sweep.html")
    assert done.returncode == 0, done.stderr
    page = visit((tmp_path / "sweep.html").as_uri(), width=380)
    flags = done.stdout.decode().splitlines()[-1].removeprefix("Use: ")
    assert page.inner_text(".flags") == page.get_attribute(".heat .fastest", "title") == flags
    assert page.locator(".heat td").count() == cells
    assert page.locator("svg.chart").count() == charts
    assert page.inner_text(".lead code") == NAME
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
