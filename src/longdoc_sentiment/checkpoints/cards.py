"""The model card: filled from `config.training_run`, or the user's own edition of it."""

from collections.abc import Sequence
from pathlib import Path

import regex
import yaml
from jinja2 import Template

from ..errors import InputError, first_line
from ..model import LongDocConfig
from ..storage import digest
from ..templates import HUB_CARDS, split_front_matter, with_front_matter

_METRICS = {"macro_f1": ("f1", "Macro-F1"), "accuracy": ("accuracy", "Accuracy")}
_SCORES_MARK = regex.compile(r"<!-- scores (\w+) -->")


def model_card(config: LongDocConfig, name: str, source: str = ".") -> str:
    """`source` is what the usage snippet loads: a repository, or the folder that the card is in."""
    run = config.training_run or {}
    results = [
        {
            "task": {"type": "text-classification"},
            "dataset": {"type": _dataset_id(scored["data"]), "name": scored["data"], "split": scored["split"]},
            "metrics": [{"type": kind, "name": title, "value": scored[key]} for key, (kind, title) in _METRICS.items()],
        }
        for scored in run.get("scores", ())
    ]
    metadata = {
        "library_name": "transformers",
        "pipeline_tag": "text-classification",
        "base_model": run.get("base_model"),
        "language": run.get("languages"),
        "datasets": run.get("datasets"),
        "license": run.get("licence") or "unknown",
        "tags": ["longdoc-sentiment", "sentiment-analysis", "long-documents", "cross-lingual"],
        "model-index": results and [{"name": name, "results": results}],
    }
    text = (HUB_CARDS / "model_card.md").read_text(encoding="utf-8")
    template = Template(text, trim_blocks=True, keep_trailing_newline=True)
    body = template.render(config=config, run=run, name=name, source=source, scores_mark=_scores_digest(config))
    return with_front_matter({key: value for key, value in metadata.items() if value}, body)


def current_card(config: LongDocConfig, origin: str, name: str, source: str = ".") -> str:
    """The card in the folder that the model came from, unless it quotes the scores of other weights."""
    path = Path(origin, "README.md")
    if origin and path.is_file():
        card = path.read_text(encoding="utf-8-sig")
        mark = _SCORES_MARK.search(card)
        is_stale = mark[1] != _scores_digest(config) if mark else _has_lost_scores(config) and "Macro-F1" in card
        if not is_stale:
            return regex.sub(r'(?<=model=|from_pretrained\()"\."', lambda _: f'"{source}"', card)
    return model_card(config, name, source)


def with_details(card: str, licence: str | None, languages: Sequence[str], tags: Sequence[str]) -> str:
    """Whatever is given replaces what the card says; tags are added."""
    try:
        metadata, body = split_front_matter(card)
    except yaml.YAMLError as error:
        raise InputError(f"The front matter of README.md is not valid YAML: {first_line(error)}") from None
    if licence:
        metadata["license"] = licence
        body = regex.sub(r"(?m)(?<=^\| Licence \| ).*(?= \|$)", licence, body)
    if languages:
        metadata["language"] = list(languages)
        body = regex.sub(r"(?m)(?<=^\| Languages trained \| ).*(?= \|$)", ", ".join(languages), body)
    if tags:
        earlier = metadata.get("tags")
        metadata["tags"] = list(dict.fromkeys([*(earlier if isinstance(earlier, list) else []), *tags]))
    return with_front_matter(metadata, body) if licence or languages or tags else card


def _has_lost_scores(config: LongDocConfig) -> bool:
    return bool((config.training_run or {}).get("tuned_further"))


def _scores_digest(config: LongDocConfig) -> str:
    return digest((config.training_run or {}).get("scores") or None)[:12]


def _dataset_id(name: str) -> str:
    """The Hub accepts only what could be a dataset's name."""
    return "/".join(regex.sub(r"[^A-Za-z0-9_.]+", "-", part).strip("-.") or "data" for part in name.split("/")[-2:])
