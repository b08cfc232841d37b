"""How a reader knows an article again in a table or a report: by its row, title, outlet and date."""

from dataclasses import dataclass

import regex

from ..formats.table import DATE_COLUMNS, OUTLET_COLUMNS, TITLE_COLUMNS, Row, Table, is_missing


@dataclass(frozen=True)
class Heading:
    row: int = 0  # counted from 1
    title: str = ""
    outlet: str = ""
    date: str = ""


class Headings:
    def __init__(self, table: Table, date_column: str | None = None) -> None:
        self.title = table.find([*TITLE_COLUMNS, "file"])
        self.outlet = table.find(OUTLET_COLUMNS)
        self.date = date_column or table.find(DATE_COLUMNS)

    def of(self, row: Row, number: int) -> Heading:
        title, outlet, date = (shown(row.get(column or ""))[:300] for column in (self.title, self.outlet, self.date))
        date = regex.sub(r"(?<=^\d{4}-\d\d-\d\d)[T ]\d.*", "", date)
        return Heading(
            number, title if self.title else "", outlet if self.outlet else "", date[:40] if self.date else ""
        )


def shown(cell: object) -> str:
    """News services give an outlet as an object with its name in it."""
    if isinstance(cell, str) and cell.startswith('{"id"') and '"name": "' in cell:
        return cell.partition('"name": "')[2].partition('"')[0]
    if isinstance(cell, dict) and "name" in cell:
        return shown(cell["name"])
    return "" if is_missing(cell) else " ".join(str(cell).removesuffix(" 00:00:00").split())
