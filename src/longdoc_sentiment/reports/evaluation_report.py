"""A page on how a model did, and where it went wrong."""

from pathlib import Path

import numpy as np

from ..data.documents import words
from ..evaluation.metrics import Scores, scores
from ..evaluation.scoring import Evaluation
from .colours import HIGH
from .pages import write_page
from .plots import Chart, tick

_MISTAKES, _LENGTH_GROUPS = 15, 5


def write_evaluation_report(path: Path, evaluation: Evaluation, source: str) -> None:
    wrong = [pair for pair in evaluation.pairs if pair[0].label != pair[1].label]
    wrong.sort(key=lambda pair: -(pair[1].confidence or 0))
    write_page(
        path,
        "evaluation.html",
        source=Path(source).name,
        scores=evaluation.scores,
        confusion=_confusion(evaluation.scores),
        reliability=_reliability(evaluation.scores["reliability"]),
        by_length=_by_length(evaluation),
        mistakes=wrong[:_MISTAKES],
        wrong=len(wrong),
        unscored=evaluation.unscored,
    )


def _confusion(scored: Scores) -> str:
    counts, labels = np.array(scored["confusion_matrix"]), list(map(tick, scored["labels"]))
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    with (chart := Chart(4.4, 3.8)).drawing() as axes:
        axes.pcolormesh(*[np.arange(len(labels))] * 2, shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            axes.text(
                column, row, f"{count:,}", ha="center", va="center", color="w" if shares[row, column] > 0.6 else "k"
            )
        axes.set_xticks(range(len(labels)), labels, rotation=0 if len(labels) < 5 else 60)
        axes.set_yticks(range(len(labels)), labels)
        axes.set(xlabel="predicted", ylabel="true")
        axes.invert_yaxis()
    return chart.uri


def _reliability(bins: list[dict[str, float]]) -> str:
    with (chart := Chart(4.4, 3.8)).drawing() as axes:
        axes.plot([0, 1], [0, 1], "--", color="grey", linewidth=1)
        axes.plot([group["confidence"] for group in bins], [group["accuracy"] for group in bins], "o-", color=HIGH)
        for group in bins:
            point = group["confidence"], group["accuracy"]
            axes.annotate(f"n={group['n']}", point, (-4, 7), textcoords="offset points", ha="right", fontsize=8)
        axes.set(xlabel="confidence", ylabel="share correct", xlim=(0, 1.02), ylim=(0, 1.08))
    return chart.uri


def _by_length(evaluation: Evaluation) -> str:
    documents = [example.document for example, _ in evaluation.pairs]
    is_text = isinstance(documents[0], str)
    lengths = np.array([len(words(one) if isinstance(one, str) else one) for one in documents])
    groups = np.array_split(np.argsort(lengths), max(1, min(_LENGTH_GROUPS, len(lengths) // 20)))
    with (chart := Chart(6, 2.6)).drawing() as axes:
        for place, group in enumerate(groups):
            scored = scores(
                *zip(*((evaluation.pairs[at][0].label, evaluation.pairs[at][1].label) for at in group), strict=True)
            )
            axes.plot([place] * 2, 100 * np.array(scored["macro_f1_interval"]), color=HIGH)
            axes.plot(place, 100 * scored["macro_f1"], "o", color=HIGH)
            axes.annotate(
                f"{100 * scored['macro_f1']:.0f}",
                (place, 100 * scored["macro_f1"]),
                (8, -3),
                textcoords="offset points",
            )
        axes.set_xticks(range(len(groups)), [f"{lengths[rows].min():,} to\n{lengths[rows].max():,}" for rows in groups])
        axes.set(
            xlabel="words" if is_text else "sentences", ylabel="macro-F1", ylim=(0, 104), xlim=(-0.5, len(groups) - 0.5)
        )
    return chart.uri
