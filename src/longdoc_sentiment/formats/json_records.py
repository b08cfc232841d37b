"""JSON Lines, and JSON documents in the layouts that news services and pandas write."""

import json
from collections.abc import Iterator
from itertools import islice

from ..errors import InputError, listed
from .input_file import InputFile
from .table import Row, Table, name_key

MOST_JSON_CHARACTERS = 250_000_000  # a document is read whole


def read_json(file: InputFile) -> Table:
    keys = set(map(name_key, file.wanted))
    whole = (
        None if _has_an_object_on_each_line(file) else _records(_parsed(file.text(MOST_JSON_CHARACTERS), file), file)
    )

    def stored() -> Iterator[Row]:
        if whole is not None:
            yield from whole
            return
        for number, line in enumerate(file.lines(), start=1):
            if line.strip():
                row = _parsed(line.lstrip("\ufeff"), file, number)
                if not isinstance(row, dict):
                    raise InputError(f'{file.name}, line {number}: expected an object such as {{"text": "..."}}.')
                yield row

    # "Text" in one row and "text" in the next are one column.
    spellings: dict[str, str] = {}
    names = {
        column: spellings.setdefault(name_key(column), column) if name_key(column) in keys else column
        for column in {column: None for row in stored() for column in row}
    }
    if not names:
        raise InputError(f"{file.name} is empty.")

    def respelled() -> Iterator[Row]:
        for row in stored():
            renamed = {names.get(column, column): cell for column, cell in row.items()}
            if len(renamed) < len(row):
                raise InputError(f"{file.name} has a row with two keys that differ only in case: {listed(row)}.")
            yield renamed

    columns = list(dict.fromkeys(names.values()))
    return Table(file.name, columns, stored if len(columns) == len(names) else respelled, "jsonl")


def _has_an_object_on_each_line(file: InputFile) -> bool:
    first = list(islice(filter(str.strip, file.lines(MOST_JSON_CHARACTERS)), 2))
    try:
        return not first or (len(first) == 2 and isinstance(_parsed(first[0], file), dict))
    except InputError:
        return False


def _parsed(text: str, file: InputFile, line: int = 1) -> object:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(f"{file.name}, line {line + error.lineno - 1}: not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise InputError(f"{file.name}, line {line}: the JSON is nested too deeply. Flatten it into rows.") from None
    except ValueError as error:
        raise InputError(f"{file.name}, line {line}: {error}") from None


def _records(document: object, file: InputFile) -> list[Row]:
    if isinstance(document, list) and all(isinstance(item, dict) for item in document):
        return document
    if isinstance(document, list) and all(isinstance(item, str) for item in document):
        return [{"text": text} for text in document]
    if not isinstance(document, dict):
        raise InputError(f'{file.name} is JSON, but not rows. Give objects such as {{"text": "..."}}.')
    keys = set(map(name_key, file.wanted))
    texts = [value for name, value in document.items() if name_key(name) in keys]
    values = list(document.values())
    if _has_a_text(document, keys):
        return [document]
    if texts and all(isinstance(value, dict) and value.keys() == texts[0].keys() for value in values):  # pandas
        return [{name: cells[index] for name, cells in document.items()} for index in texts[0]]
    if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"}:  # pandas, as "split"
        with file.parsing("pandas table"):
            return [dict(zip(map(str, document["columns"]), cells, strict=True)) for cells in document["data"]]
    if len(values) > 1 and all(isinstance(value, dict) and _has_a_text(value, keys) for value in values):  # by id
        return values
    lists = _lists_of_records(document)
    with_text = {name: rows for name, rows in lists.items() if any(keys & set(map(name_key, row)) for row in rows[:50])}
    if len(with_text) > 1:
        raise InputError(f"{file.name} has several lists of texts ({listed(with_text)}). Save each as its own file.")
    if with_text or len(lists) == 1:
        return next(iter((with_text or lists).values()))
    if texts and all(isinstance(value, list) and len(value) == len(texts[0]) for value in values):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
    return values if values and all(isinstance(value, dict) for value in values) else [document]


def _has_a_text(record: Row, keys: set[str]) -> bool:
    return any(name_key(name) in keys and not isinstance(value, dict | list) for name, value in record.items())


def _lists_of_records(document: Row, depth: int = 3) -> dict[str, list[Row]]:
    lists: dict[str, list[Row]] = {}
    for name, value in document.items():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            lists[name] = value
        elif isinstance(value, dict) and depth:
            lists |= {f"{name}.{inner}": rows for inner, rows in _lists_of_records(value, depth - 1).items()}
    return lists
