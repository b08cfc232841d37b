"""What a job asks of each row, and what it adds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import xxhash

from ..formats.profile import Profile, cell_of
from ..formats.table import Row
from ..inference.reading import Request


@dataclass(frozen=True)
class Plan:
    profile: Profile
    evidence: bool = False
    targets: Sequence[str] = ()
    target_column: str | None = None

    @property
    def has_targets(self) -> bool:
        return bool(self.targets or self.target_column)

    @property
    def size(self) -> int:
        """In output rows."""
        return self.profile.rows * max(1, len(self.targets))

    def rows(self) -> Iterator[tuple[Row, Request]]:
        """A row comes once for each target."""
        for row in self.profile.table.rows():
            cell = cell_of(row, self.profile.text_columns)
            if self.target_column:
                target = row.get(self.target_column)
                yield row, Request(cell, "" if target is None else target)
            else:
                for request in [Request(cell, name) for name in self.targets] or [Request(cell)]:
                    yield row, request

    def requests(self) -> Iterator[Request]:
        return (request for _, request in self.rows())


def request_key(request: Request) -> bytes:
    """Ties a prediction to the very text and target that it was made for."""
    cell = request.cell
    text = f"s{cell}" if isinstance(cell, str) else f"o{cell.tolist() if hasattr(cell, 'tolist') else cell!r}"
    return xxhash.xxh3_128_digest(f"{request.target!r}\0{text}".encode(errors="surrogatepass"))
