"""The attention study as a page."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import stats

from ..classifier import Classifier
from .attention import study_attention
from .colours import HIGH, LOW
from .pages import write_page
from .plots import Chart


def write_attention_report(path: Path, classifier: Classifier, texts: Sequence[object]) -> None:
    study = study_attention(classifier, texts)
    values = study.first_values.T
    heads = [list(zip(head.tolist(), (head / values.max()).tolist(), strict=True)) for head in values]
    write_page(path, "attention.html", study=study, heads=heads, distributions=_distributions(study.by_token))


def _distributions(by_token: dict[str, np.ndarray]) -> str:
    levels = np.linspace(0.005, 0.995, 100)
    with (chart := Chart(9, 5.2)).drawing(2, len(by_token)) as panels:
        for (name, values), (density, quantiles) in zip(by_token.items(), panels.T, strict=True):
            logs = np.log(values.clip(min=1e-30))
            density.hist(logs, bins=40, density=True, color=HIGH)
            density.set(
                title=f"{name} (skewness {stats.skew(logs):.2f})", xlabel="log self-attention", ylabel="density"
            )
            normal = stats.norm.ppf(levels)
            quantiles.plot(normal, np.quantile(logs, levels), ".", color=HIGH)
            quantiles.plot(normal, logs.mean() + logs.std() * normal, color=LOW, linewidth=1)
            quantiles.set(xlabel="normal quantile", ylabel="observed quantile")
    return chart.uri
