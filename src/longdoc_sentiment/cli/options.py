"""Options that several commands share."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from ..errors import InputError

if TYPE_CHECKING:
    from ..classifier import Classifier

Inputs = Annotated[list[str], Argument(metavar="INPUT...", help="Files, patterns, folders, a dataset, or - to pipe.")]
Predictions = Annotated[str, Argument(metavar="PREDICTIONS", help="An output of predict.")]
Data = Annotated[str, Argument(metavar="DATA", help="A labelled file, a corpus's name, or a dataset[:CONFIG[:SPLIT]].")]
Model = Annotated[str | None, Option("--model", help="bundled, small, a folder or a Hub name. [default: bundled]")]
About = Annotated[list[str] | None, Option(metavar="NAMES", help="A target, such as 'Acme|Acme Corp' or 'Krk*'.")]
AboutColumn = Annotated[str | None, Option(help="Take each row's target from this column.")]
GroupBy = Annotated[list[str] | None, Option(help="A column such as outlet. Repeat it for several.")]
Period = Annotated[Literal["day", "week", "month", "year"] | None, Option(help="The step of the trend.")]
DateColumn = Annotated[str | None, Option(help="[default: date, published_at or the like]")]
Speed = Annotated[Literal["exact", "fast", "bulk"], Option(help="fast uses int8; bulk teaches a cheap student.")]
Agreement = Annotated[float, Option(help="For bulk: the share of rows that must get the full model's label.")]
Device = Annotated[str | None, Option(help="cpu, cuda or mps. [default: a GPU if there is one]")]
TextColumns = Annotated[list[str] | None, Option("--text-column", help="Repeat it to join a title and a body.")]
LabelColumns = Annotated[list[str] | None, Option("--label-column", help="Repeat it for several annotators' scores.")]
Labels = Annotated[str | None, Option(help="What numbers mean: scores, classes, or a map as in 0=negative,1=positive.")]
VectorColumn = Annotated[str | None, Option(help="Read sentence vectors made elsewhere, in place of text.")]
Encoding = Annotated[str, Option(help="Of text files without a byte-order mark, such as windows-1250.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Markdown = Annotated[bool, Option("--markdown", help="Print Markdown tables.")]
Report = Annotated[Path | None, Option(help="Also write an HTML report here.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an output that is already there.")]
OutputFolder = Annotated[Path, Option("--output", "-o", help="The folder to write.")]
Push = Annotated[str | None, Option(metavar="REPO", help="Then publish it to this Hub repository.")]
Languages = Annotated[list[str] | None, Option("--language", help="For the card: the data's language, such as sl.")]
Licence = Annotated[str | None, Option(help="For the card, such as cc-by-4.0.")]
Public = Annotated[bool, Option("--public", help="Make a new repository public. [default: private]")]

Recipes = Annotated[list[str] | None, Option("--recipe", help="A recipe, a baseline such as tfidf-svm, or a model.")]
Start = Annotated[str | None, Option("--model", help="What the default recipe refines. [default: bundled]")]
Encoder = Annotated[str | None, Option(help="A BERT-like model, in place of the recipe's.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change any setting of the recipe.")]
Paragraphs = Annotated[str | None, Option(help="Labelled paragraphs, for enrichment before fine-tuning.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The same seed repeats a run.")]
WorkFolder = Annotated[Path | None, Option("--work-dir", help="Keep finished results here, to reuse in later runs.")]


def targets(about: list[str] | None, about_column: str | None) -> list[str]:
    if about and about_column:
        raise InputError("Choose either --about or --about-column.")
    return list(dict.fromkeys(target.strip() for target in about or ()))


def recipe_settings(pairs: list[str] | None, **named: object) -> dict[str, object]:
    if wrong := [pair for pair in pairs or () if "=" not in pair]:
        raise InputError(f"--set takes NAME=VALUE, not {wrong[0]!r}.")
    return named | dict(pair.split("=", 1) for pair in pairs or ())


def load_classifier(
    model: str | None, speed: str = "exact", device: str | None = None, agreement: float = 0.9, vectors: bool = False
) -> "Classifier":
    # Imports and the vocabulary make millions of objects that live to the end. Scanning them is a quarter of start-up.
    gc.disable()
    try:
        from ..classifier import Classifier

        classifier = Classifier.from_pretrained(model, speed, device, agreement)
    finally:
        gc.freeze()
        gc.enable()
    if vectors != (classifier.tokenizer is None):
        needed = "text, so leave out" if vectors else "sentence vectors, so name their column with"
        raise InputError(f"This model reads {needed} --vector-column.")
    return classifier


def check_report(report: Path | None, *inputs: str | Path) -> None:
    """For before any slow work."""
    from ..storage import check_output

    if report is not None:
        if report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"A report is a web page, so end its name with .html, not {report.name!r}.")
        check_output(report, *inputs)
