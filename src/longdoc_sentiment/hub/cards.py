"""The model card, filled from `config.training_run`."""

from typing import Any

from jinja2 import Template

from ..templates import HUB_CARDS, with_front_matter

_METRICS = {"macro_f1": ("f1", "Macro-F1"), "accuracy": ("accuracy", "Accuracy")}


def model_card(config: Any, name: str, source: str = ".") -> str:
    """`source` is what the usage snippet loads: a repository, or the folder that the card is in."""
    run = config.training_run or {}
    results = [
        {
            "task": {"type": "text-classification"},
            "dataset": {"type": scored["data"], "name": scored["data"], "split": scored["split"]},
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
    template = Template(
        (HUB_CARDS / "model_card.md").read_text(encoding="utf-8"), trim_blocks=True, keep_trailing_newline=True
    )
    body = template.render(config=config, run=run, name=name, source=source)
    return with_front_matter({key: value for key, value in metadata.items() if value}, body)
