"""The HTML report: one page that needs no network."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any, BinaryIO

from wcount.errors import WcountError
from wcount.outputs import Shape

__all__ = ["check_available", "write_report"]


def check_available() -> None:
    """Fail before the counting, not after it, if the report's libraries are missing."""
    for library in ("jinja2", "leather"):
        try:
            import_module(library)
        except ImportError as error:
            raise WcountError(f"a report needs {library}: run pip install {library}") from error


def write_report(
    out: BinaryIO, blocks: Iterable[bytes], shape: Shape, stats: dict[str, Any]
) -> None:
    """Write the page for all the rows in `blocks`, which come in rank order or in word order."""
    from wcount.report import digest, page, results, run

    ngram = stats.get("settings", {}).get("ngram", 1)
    html = page.render(
        "report.html",
        scripts=results.SCRIPTS,
        stats=stats,
        results=results.present(digest.digest(blocks, shape.docs), shape, ngram),
        run=run.present(stats),
        settings=run.settings_of(stats),
    )
    out.write(html.encode())
