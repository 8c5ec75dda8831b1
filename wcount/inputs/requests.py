"""Work out from the settings which fields a run names, and so what it asks of every format."""

from collections.abc import Iterator
from functools import lru_cache

from wcount.inputs.field_names import DEFAULT_FIELD, parts_of, place_of
from wcount.inputs.record_batches import NO_TEXT, Request
from wcount.options.conditions import condition_of
from wcount.options.fields import OF_PATHS, OWN, Field, field_named, value_fields
from wcount.options.grouping import group_fields
from wcount.options.settings import Settings


def fields_of(settings: Settings) -> Iterator[tuple[str, Field]]:
    """Yield each field that an option other than --field names, after that option."""
    yield from (("--where", condition_of(text).field) for text in settings.where)
    yield from (("--by", field) for field in group_fields(vars(settings)))
    yield from (("--values", field) for field in value_fields(settings.values))
    yield from (("--show", field_named(name)) for name in settings.show)


def has_steps(settings: Settings) -> bool:
    return bool(settings.keys or settings.metadata) or any(fields_of(settings))


def whole_names(settings: Settings) -> tuple[str, str]:
    """Return the one field that all of --by, and all of --values, may be. It is empty if none."""
    by = settings.by if settings.keys and not settings.keys[0].startswith("path:") else ""
    values = settings.values if len(value_fields(settings.values)) > 1 else ""
    return (by or "").removeprefix(OWN), values or ""


@lru_cache(4)
def request_of(settings: Settings) -> Request:
    field = NO_TEXT if settings.values else settings.field or DEFAULT_FIELD
    keys = _keys(settings) if has_steps(settings) else ()
    return Request(None if settings.whole_record else field, tuple(dict.fromkeys(keys)))


def are_numbers(fields: str) -> bool:
    return all(map(place_of, parts_of(fields)))


def asks_for_lines(settings: Settings, request: Request) -> bool:
    """Tell whether each line of plain text is a record."""
    fields = (request.field or "", *request.keys)
    return bool(settings.line_format or settings.separator) or any(map(are_numbers, fields))


def guesses_of(settings: Settings) -> set[str]:
    """Return the keys of the request that are there only in case a field has that very name."""
    return {*request_of(settings).keys} - {field.name for _, field in fields_of(settings)}


def _keys(settings: Settings) -> Iterator[str]:
    from wcount.inputs.file_fields import given_fields

    given = given_fields(settings)
    for option, field in fields_of(settings):
        may_be_own = field.is_own or (option in ("--values", "--show") and field.name in OF_PATHS)
        if may_be_own or given.isdisjoint((field.whole, field.name)):
            yield from (field.name, field.whole)
    yield from filter(None, whole_names(settings))
