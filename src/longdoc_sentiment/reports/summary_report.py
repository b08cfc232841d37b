"""A page that sums up predictions, for a reader who has seen none of them."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..data.headings import Heading, Headings, shown
from ..summaries.intervals import Estimate, change
from ..summaries.periods import fitting_period
from ..summaries.rows import labelled_rows
from ..summaries.summary import Figures, Summary
from .pages import excerpt, write_page

_STORIES, _GROUPS_SHOWN, _MOST_PERIODS, _MOST_TARGETS = 5, 20, 60, 20

Named = list[tuple[str, Figures]]


@dataclass(frozen=True)
class Story:
    index: int
    copies: int
    strength: float
    heading: Heading = Heading()
    passage: str = ""
    is_evidence: bool = False


@dataclass
class Section:
    """About one target, or about everything."""

    target: str
    overall: Figures
    period: str = ""
    trend: Named = field(default_factory=list)
    earlier_periods: int = 0  # that the trend has no room for
    last_change: Estimate | None = None
    groups: dict[str, Named] = field(default_factory=dict)
    stories: dict[str, list[Story]] = field(default_factory=dict)  # by title


def write_summary_report(path: Path, summary: Summary) -> None:
    about = summary.predictions.about
    parts = list(summary.split(summary.counted, [summary.rows.groups[about]] if about else []))
    parts.sort(key=lambda part: -len(part[1]))
    sections = [_section(summary, "".join(names), members) for names, members in parts[:_MOST_TARGETS]]
    _add_texts(summary, sections)
    notes = summary.omissions(with_dates=True)
    if summary.date_column is None:
        notes.append("There is no trend, because no column of dates was found. Name it with --date-column.")
    if hidden := parts[_MOST_TARGETS:]:
        rows = sum(len(members) for _, members in hidden)
        notes.append(f"Only the {_MOST_TARGETS} most mentioned targets are shown, which leaves out {rows:,} more rows.")
    write_page(
        path,
        "summary.html",
        source=summary.predictions.table.name,
        made=summary.predictions.made,
        labels=summary.labels,
        is_checked=summary.truth is not None,
        has_polarity=summary.polarity is not None,
        notes=notes,
        sections=sections,
    )


def _section(summary: Summary, target: str, members: np.ndarray) -> Section:
    section = Section(target, summary.figures(members))
    if len(dated := members[summary.rows.days[members] > 0]):
        section.period = summary.options.period or fitting_period(summary.rows.days[summary.rows.days > 0])
        periods = list(summary.split(dated, [summary.periods(section.period)]))
        section.trend = [(name, summary.figures(group)) for (name,), group in periods[-_MOST_PERIODS:]]
        section.earlier_periods = len(periods) - len(section.trend)
        if len(periods) > 1:
            section.last_change = change(section.trend[-2][1].estimate, section.trend[-1][1].estimate)
            section.stories |= _stories(summary, periods[-1][1], f"in {section.trend[-1][0]}")
    section.stories |= _stories(summary, members, "overall")
    for column in summary.group_columns:
        if column != summary.predictions.about:
            section.groups[column] = _largest_groups(summary, members, column)
    return section


def _largest_groups(summary: Summary, members: np.ndarray, column: str) -> Named:
    coded = summary.rows.groups[column]
    codes = coded.codes[members]
    sizes = np.bincount(codes)
    largest = [code for code in np.argsort(-sizes, kind="stable")[:_GROUPS_SHOWN] if sizes[code]]
    groups = [(coded.names[code], summary.figures(members[codes == code])) for code in largest]
    if len(rest := members[~np.isin(codes, largest)]):
        groups.append((f"{np.count_nonzero(sizes) - len(largest):,} others", summary.figures(rest)))
    return groups


def _stories(summary: Summary, members: np.ndarray, when: str) -> dict[str, list[Story]]:
    """Each story once. One that ran many times counts for more, as it does in the shares."""
    rows, found = summary.rows, {}
    first = np.arange(len(rows.numbers)) if rows.first_copies is None else rows.first_copies
    copies = np.bincount(first)
    for code, label in enumerate(summary.labels[:6]):
        if summary.polarity is not None and label.lower() not in ("negative", "positive"):
            continue
        having = members[rows.labels.codes[members] == code]
        _, places, counts = np.unique(first[having], return_index=True, return_counts=True)
        candidates = having[places]
        strengths = rows.probabilities[candidates, code] if summary.polarity is None else summary.polarity[candidates]
        best = np.argsort(-np.abs(strengths) * counts, kind="stable")[:_STORIES]
        if len(best):
            found[f"The most {label} stories {when}"] = [
                Story(int(index), int(copies[first[index]]), float(strength))
                for index, strength in zip(candidates[best], strengths[best], strict=True)
            ]
    return found


def _add_texts(summary: Summary, sections: list[Section]) -> None:
    """No text was kept, so the few that the page shows are fetched in a second pass."""
    predictions, headings = summary.predictions, Headings(summary.predictions.table, summary.date_column)
    lists = [stories for section in sections for stories in section.stories.values()]
    wanted = {story.index for stories in lists for story in stories}
    found = {index: pair for index, pair in enumerate(labelled_rows(predictions)) if index in wanted}
    for stories in lists:
        for place, story in enumerate(stories):
            number, row = found[story.index]
            evidence = shown(row.get(predictions.added["evidence"])) if "evidence" in predictions.added else ""
            passage = excerpt(
                evidence or (predictions.text(row) if predictions.texts else ""), 400 if evidence else 240
            )
            stories[place] = replace(
                story, heading=headings.of(row, number), passage=passage, is_evidence=bool(evidence)
            )
