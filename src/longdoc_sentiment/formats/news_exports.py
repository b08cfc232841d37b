"""Nexis and Factiva exports, which hold many articles in one document."""

import logging
from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile

import regex

from .dates import AmbiguousDate, read_date
from .table import Row, Table, table_of

logger = logging.getLogger(__name__)

FACTIVA_END = regex.compile(r"(?m)^[ \t]*(?:AN\W+)?Do[ck]umento?[ \xa0](?=[A-Za-z]*\d)[A-Za-z0-9]{20,30}[ \t|]*\r?$")
_FACTIVA_LENGTH = regex.compile(r"[\d,. ]+ (?:words|Wörter|mots|palabras|parole)")
_FACTIVA_FIELD = regex.compile(
    r"(SE|HD|BY|CR|WC|PD|ET|SN|SC|ED|PG|VOL|LA|CY|LP|TD|CT|RF|ART|CO|IN|NS|RE|IPC|IPD|PUB|AN)(?:[|\t]\s*(.*)|$)"
)
_NEXIS_START = regex.compile(r"(?m)^[ \t\f]*(?:\d+ of (\d+) DOCUMENTS?|Do[ck]ument \d+ (?:von|de|of) (\d+))[ \t]*\r?$")
_NEXIS_FIELD = regex.compile(
    r"(?:BYLINE|SECTION|LENGTH|DATELINE|HIGHLIGHT|SOURCE|AUTOR|RUBRIK|LÄNGE|LONGUEUR|RUBRIQUE):"
)
_NEXIS_LAST_PART = regex.compile(
    r"(?i:LOAD-DATE|PUBLICATION-TYPE|JOURNAL-CODE|DATE-CHARGEMENT):|Classification$|Graphic$"
)
_NEXIS_TAIL = regex.compile(r"(?:LANGUAGE|GRAPHIC|URL|DOCUMENT-TYPE|SPRACHE|GRAFIK):|UPDATE: .{0,10}\d.{0,20}$")
_UNI_END = regex.compile(r"(?m)^[ \t]*End of Document[ \t]*\r?$")
_UNI_COUNT = regex.compile(r"(?m)^[ \t]*Documents? \((\d+)\)")
_UNI_FIELD = regex.compile(r"(?:Section|Length|Byline|Dateline|Highlight):")
_COPYRIGHT = regex.compile(r"(?i)copyright\b|\(c\)|©")
_BLANK_LINE = regex.compile(r"\n[ \t\r\f]*\n")


def documents_in(name: str, text: str) -> Table:
    """One row for each article of an export; for anything else, one row with the whole text."""
    stated: regex.Match[str] | None = None
    if (stated := _NEXIS_START.search(text)) and regex.search(r"(?m)^[ \t]*(?:LENGTH|LÄNGE|LONGUEUR|LOAD-DATE):", text):
        articles = list(_nexis_articles(text))
    elif _UNI_END.search(text) and regex.search(r"(?m)^[ \t]*(?:Body[ \t]*\r?$|Load-Date:|Length:)", text):
        stated, articles = _UNI_COUNT.search(text), list(_nexis_uni_articles(text))
    elif FACTIVA_END.search(text):
        stated, articles = None, [_factiva_article(_lines(part)) for part in _factiva_parts(text)]
    else:
        return table_of(name, [{"text": text}], is_document=True)
    if stated and (count := int(stated[stated.lastindex or 1])) != len(articles):
        logger.warning("%s says that it has %s articles, but %s were found. All are kept.", name, count, len(articles))
    return table_of(name, articles, is_document=True)


def _nexis_articles(text: str) -> Iterator[Row]:
    """The older text form: outlet, date, title, fields, paragraphs and more fields, with blank lines between."""
    for part in _NEXIS_START.split(text)[3::3]:
        blocks = [" ".join(block.split()) for block in _BLANK_LINE.split(part) if block.strip()]
        dated = next((index for index, block in enumerate(blocks[:5]) if _day(block)), min(1, len(blocks) - 1))
        first = next(
            (index for index in range(dated + 1, min(dated + 5, len(blocks))) if _NEXIS_FIELD.match(blocks[index])),
            dated + 2,
        )
        body = list(dropwhile(_NEXIS_FIELD.match, blocks[first:]))
        if body and _COPYRIGHT.match(body[-1]):
            body.pop()
        title = " ".join(blocks[dated + 1 : first])
        yield _article(title, blocks[0] if dated > 0 else "", blocks[dated] if blocks else "", _until_tail(body))


def _nexis_uni_articles(text: str) -> Iterator[Row]:
    """Title, outlet and date are counted back from the body, so a cover list before the first one does no harm."""
    *parts, rest = _UNI_END.split(text)
    for part in [*parts, rest] if "Body" in _lines(rest) else parts:
        lines = _lines(part)
        fields = [index for index, line in enumerate(lines) if _UNI_FIELD.match(line)]
        start = lines.index("Body") if "Body" in lines else fields[-1] if fields else -1
        notices = [index for index, line in enumerate(lines[: max(0, start)]) if _COPYRIGHT.match(line)]
        end = notices[-1] if notices else max(0, start)
        dated = next((index for index in reversed(range(end)) if _day(lines[index])), end - 1)
        title, outlet, date = (["", "", ""] + lines[: dated + 1])[-3:]
        yield _article(title, outlet, date, _until_tail(lines[start + 1 :]))


def _factiva_parts(text: str) -> list[str]:
    """What follows the last accession number is the search summary, unless the file was cut short."""
    *parts, rest = FACTIVA_END.split(text)
    return [*parts, rest] if _FACTIVA_LENGTH.search(rest) else parts


def _factiva_article(lines: list[str]) -> Row:
    """With a code before each field or, as it is displayed, placed around the count of words."""
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    for line in lines:
        if match := _FACTIVA_FIELD.fullmatch(line):
            values, line = fields.setdefault(match[1], []), match[2] or ""
        values += filter(None, [line.strip("| ")])
    if "HD" in fields and "PD" in fields:
        title, outlet, date = (" ".join(fields.get(code, ())) for code in ("HD", "SN", "PD"))
        return _article(title, outlet, date, fields.get("LP", []) + fields.get("TD", []))
    count = next((index for index, line in enumerate(lines) if _FACTIVA_LENGTH.fullmatch(line)), None)
    if count is None:
        return _article("", "", "", lines)
    titles = [line for line in lines[max(0, count - 4) : count] if not line.lower().startswith(("by ", "page "))]
    date, outlet, *rest = [line for line in lines[count + 1 :] if not regex.match(r"\d\d?:\d\d.{0,10}$", line)] + [
        "",
        "",
    ]
    notice = next((index for index, line in enumerate(rest[:8]) if _COPYRIGHT.search(line)), -1)
    return _article(max(titles, key=len, default=""), outlet, date, list(filter(None, rest[notice + 1 :])))


def _lines(text: str) -> list[str]:
    return [
        " ".join(filter(None, line.replace("\xa0", " ").split(" "))).strip()
        for line in text.splitlines()
        if line.strip()
    ]


def _until_tail(paragraphs: list[str]) -> list[str]:
    """A paragraph may start with "URL:" too, so such fields only count in the run that closes the article."""
    body = list(takewhile(lambda text: not _NEXIS_LAST_PART.match(text), paragraphs))
    while len(body) > 1 and _NEXIS_TAIL.match(body[-1]):
        body.pop()
    return body


def _day(line: str) -> str | None:
    try:
        day = read_date(line) if len(line) < 120 else None
    except AmbiguousDate:
        return None
    return day.isoformat() if day else None


def _article(title: str, outlet: str, date: str, paragraphs: Sequence[str]) -> Row:
    return {"title": title, "outlet": outlet, "date": _day(date) or date, "text": "\n\n".join(paragraphs)}
