"""Draws F1 against speed. Usage: plot.py OUTPUT.png BELT_RATE NAME:RATE:F1:LOW:HIGH..."""

import sys
from pathlib import Path

from longdoc_sentiment.explain.plots import Chart
from longdoc_sentiment.explain.shading import HIGH, LOW

output, belt_rate, *points = sys.argv[1:]
with Chart(7, 3.8, Path(output)).drawing() as axes:
    axes.axvline(float(belt_rate), color="grey", linestyle="--", linewidth=1)
    axes.annotate(
        "BELT's speed\n(not trained here)", (float(belt_rate), 68), (5, 0), textcoords="offset points", va="top"
    )
    for name, *numbers in (point.split(":") for point in points):
        rate, f1, low, high = map(float, numbers)
        colour = HIGH if name.startswith("bundled") else LOW
        axes.errorbar(rate, f1, [[f1 - low], [high - f1]], fmt="o", color=colour)
        axes.annotate(name.replace(", ", ",\n"), (rate, f1), (7, 0), textcoords="offset points", va="center")
    axes.set(xscale="log", xlabel="Slovene articles a second", ylabel="Croatian macro-F1, zero-shot", ylim=(0, 70))
    axes.set_xticks(ticks := [0.5, 1, 2, 5, 10, 20, 50], map(str, ticks))
    axes.minorticks_off()
