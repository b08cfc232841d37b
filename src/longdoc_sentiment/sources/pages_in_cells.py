"""A table whose text cells hold whole web pages gains columns with their articles."""

from collections.abc import Iterator
from dataclasses import replace

from .. import progress
from ..formats.profile import Profile, cell_of
from ..formats.spool import Spool
from ..formats.table import DATE_COLUMNS, TITLE_COLUMNS, NameGiver, Row
from ..formats.web_page import article_in, is_whole_page


def with_articles(profile: Profile) -> Profile:
    """`article_text` is then what is classified. `title` and `date` are added unless the table has its own."""
    if not profile.page_columns:
        return profile
    table, giver = profile.table, NameGiver(profile.table.columns)
    text = giver.unused("article_text")
    details = [name for name, known in (("title", TITLE_COLUMNS), ("date", DATE_COLUMNS)) if not table.find(known)]

    def rows() -> Iterator[Row]:
        with progress.task("Reading web pages", profile.rows) as advance:
            for row in table.rows():
                cells, added = dict(row), dict.fromkeys(details)
                for column in profile.page_columns:
                    if is_whole_page(row.get(column)):
                        article = article_in(str(row[column]))
                        cells[column], added = article["text"], {name: article.get(name) for name in details}
                yield {**row, **added, text: cell_of(cells, profile.text_columns)}
                advance(1)

    return Profile(replace(table, columns=[*table.columns, *details, text], rows=Spool().keep(rows())), [text])
