"""Charts. They are SVG with live text, so that the browser's fonts draw any script."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..storage import Json, whole_file
from .colours import label_colour

_STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


class Chart:
    """Draw inside `with Chart(...).drawing() as axes`; afterwards `uri` is the picture."""

    def __init__(self, width: float, height: float, path: Path | None = None) -> None:
        self.size, self.path, self.uri = (width, height), path, ""

    @contextmanager
    def drawing(self, rows: int = 1, columns: int = 1) -> Iterator[Any]:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        with rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # glyphs that only the browser has
            figure = Figure(self.size, layout="constrained")
            yield figure.subplots(rows, columns)
            if self.path is not None:
                with whole_file(self.path) as temporary:
                    figure.savefig(temporary, format=self.path.suffix[1:], dpi=150)
            else:
                figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
                self.uri = f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def tick(name: str) -> str:
    return "".join(filter(str.isprintable, name))[:32]


def save_scenario_plot(results: Json, path: Path) -> None:
    """MultiEmo's figure: the distribution of F1 for each class and on average, by method, in each scenario."""
    methods = results["scenarios"]
    scenarios = list(next(iter(methods.values())))
    with Chart(4.4 * len(scenarios), 4, path).drawing(1, len(scenarios)) as panels:
        for axes, scenario in zip(np.atleast_1d(panels), scenarios, strict=True):
            summaries = [method[scenario] for method in methods.values()]
            names = [
                name
                for name in summaries[0]["per_class_f1"]
                if all(name in summary["per_class_f1"] for summary in summaries)
            ]
            width = 0.8 / len(methods)
            for index, (method, summary) in enumerate(zip(methods, summaries, strict=True)):
                spreads = [*(summary["per_class_f1"][name] for name in names), summary["macro_f1"]]
                colour = label_colour("", index)
                axes.boxplot(
                    [100 * np.array(spread["values"]) for spread in spreads],
                    positions=np.arange(len(spreads)) - 0.4 + width * (index + 0.5),
                    widths=0.85 * width,
                    patch_artist=True,
                    boxprops={"facecolor": colour, "edgecolor": colour},
                    medianprops={"color": "black"},
                    capprops={"color": colour, "linewidth": 2.5, "zorder": 3},  # all that shows if repeats are equal
                    label=method if scenario == scenarios[0] else "_",
                )
            axes.set_xticks(range(len(names) + 1), [*map(tick, names), "average"], rotation=20)
            axes.set(title=scenario, ylabel="F1", ylim=(0, 102))
        axes.figure.legend(loc="outside lower center", ncols=3)
