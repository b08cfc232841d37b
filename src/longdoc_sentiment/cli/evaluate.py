from typing import TYPE_CHECKING

from ..errors import require_extra
from ..processes import is_main_process
from . import display, options
from .display import percent

if TYPE_CHECKING:
    from ..evaluation.metrics import Scores


def run(
    data: options.Data,
    model: options.Model = None,
    about_column: options.AboutColumn = None,
    speed: options.Speed = "exact",
    as_json: options.Json = False,
    report: options.Report = None,
    text_column: options.TextColumns = None,
    label_column: options.LabelColumns = None,
    labels: options.Labels = None,
    vector_column: options.VectorColumn = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = None,
) -> None:
    """Score a model on labelled documents (of a dataset, its test split)."""
    from ..data.options import ReadOptions
    from ..sources.opening import read_test_examples

    options.check_report(report, data)
    if report is not None:
        require_extra("reports", "matplotlib")
    reading = ReadOptions(text_column or (), label_column or (), labels, vector_column, None, about_column, encoding)
    examples = read_test_examples(data, reading)

    classifier = options.load_classifier(model, speed, device, vectors=bool(vector_column))

    from ..evaluation.scoring import evaluate

    if not is_main_process():
        return
    evaluation = evaluate(classifier, examples, data)
    if as_json:
        display.print_json(evaluation.scores)
    else:
        print_scores(evaluation.scores, "Scores")
    if report is not None:
        from ..reports.evaluation_report import write_evaluation_report

        write_evaluation_report(report, evaluation, data)
        display.say(f"Wrote {report}")


def print_scores(scores: "Scores", title: str) -> None:
    low, high = map(percent, scores["macro_f1_interval"])
    display.print_table(
        ["label", "precision", "recall", "F1", "documents"],
        [
            [label, percent(found["precision"]), percent(found["recall"]), percent(found["f1"]), found["support"]]
            for label, found in scores["per_class"].items()
        ],
        f"{title} on {scores['n']:,} documents: macro-F1 {percent(scores['macro_f1'])} (95% interval {low} to {high}), "
        f"accuracy {percent(scores['accuracy'])}, calibration error {scores['calibration_error']:.3f}",
    )
    rows = [[label, *counts] for label, counts in zip(scores["labels"], scores["confusion_matrix"], strict=True)]
    display.print_table(["true \\ predicted", *scores["labels"]], rows)
