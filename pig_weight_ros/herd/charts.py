"""The geometry of the page's two charts, in percent of the plot, so that text keeps its size."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float

    @classmethod
    def around(cls, low: float, high: float, steps: int = 5) -> "Axis":
        rough = max(high - low, steps) / steps
        decade = 10 ** math.floor(math.log10(rough))
        step = next(decade * k for k in (1, 2, 5, 10) if decade * k >= rough)
        return cls(low // step * step, (high // step + 1) * step, step)

    def at(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        values = np.arange(self.low, self.high + self.step / 2, self.step).tolist()
        return [(self.at(value), f"{value:g}") for value in values]

    def span(self, low: float, high: float) -> tuple[float, float]:
        """Where a range starts and how long it is, as far as it is on the axis."""
        start, end = (min(max(self.at(value), 0), 100) for value in (low, high))
        return start, end - start


def histogram(weights: list[float], window: tuple[float, float]) -> dict[str, object]:
    x = Axis.around(min(weights), max(weights))
    width = x.step / (4 if f"{x.step:g}"[0] == "2" and len(weights) > 40 else 2)
    counts, edges = np.histogram(weights, np.arange(x.low, x.high + width / 2, width))
    y = Axis.around(0, int(counts.max()), 4)
    bars = [
        (*x.span(edge, edge + width), y.at(count), f"{edge:g} to {edge + width:g}: {count}")
        for edge, count in zip(edges.tolist(), counts.tolist(), strict=False)
        if count
    ]
    return {"x": x.ticks, "y": y.ticks, "bars": bars, "band": x.span(*window)}


def curves(
    lines: list[tuple[str, str, dict[int, float]]], window: tuple[float, float]
) -> dict[str, object]:
    """Each line is a name, a CSS class and its weight by day."""
    days = [day for *_, line in lines for day in line]
    weights = [weight for *_, line in lines for weight in line.values()]
    x = Axis(min(days), max(*days, min(days) + 1), 1)
    y = Axis.around(min(weights), max(weights))
    marks = sorted({round(day) for day in np.linspace(x.low, x.high, 4)})
    return {
        "x": [(x.at(day), f"{date.fromordinal(day):%d %b}") for day in marks],
        "y": y.ticks,
        "band": y.span(*window),
        "lines": [(name, style, _path(x, y, line)) for name, style, line in lines if line],
    }


def _path(x: Axis, y: Axis, line: dict[int, float]) -> str:
    points = [f"{x.at(day)},{100 - y.at(weight):.2f}" for day, weight in line.items()]
    return " ".join(points[:1] + points)  # the first twice, so that one day shows as a dot
