"""Where the marks of a chart go. `chart.svg.jinja` draws them as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

WIDTH, HEIGHT = 460, 270
LEFT, RIGHT, TOP, BOTTOM = 52, WIDTH - 26, 12, HEIGHT - 42


@dataclass(frozen=True)
class Axis:
    """Maps values from the first tick to the last onto pixels from `start` to `end`."""

    title: str
    ticks: list[float]
    start: float
    end: float
    logarithmic: bool = False

    def __call__(self, value: float) -> float:
        scale = math.log10 if self.logarithmic else float
        low, high = scale(self.ticks[0]), scale(self.ticks[-1])
        share = min(1, max(0, (scale(value) - low) / (high - low)))
        return round(self.start + share * (self.end - self.start), 1)


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[tuple[float, float]]
    titles: Sequence[str] = ()  # shown on hovering; a series with titles is not joined by a line
    intervals: Sequence[tuple[float, float, float]] = ()  # x, low, high


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: list[Series]


def _round_ticks(highest: float, smallest_step: float = 0) -> list[float]:
    """Return up to six round values from 0 to at least `highest`."""
    highest = highest or 1
    unit = 10 ** math.floor(math.log10(highest / 5))
    step = max(
        smallest_step, next(m * unit for m in (1, 2, 5, 10) if 5 * m * unit >= highest * 0.999)
    )
    return [i * step for i in range(math.ceil(highest / step - 1e-9) + 1)]


def line_chart(title: str, y_title: str, series: list[Series], top: float | None = None) -> Chart:
    points = [point for each in series for point in each.points]
    x = Axis("Step", _round_ticks(max(x for x, _ in points), smallest_step=1), LEFT, RIGHT)
    y = Axis(y_title, _round_ticks(top or max(y for _, y in points)), BOTTOM, TOP)
    return Chart(title, x, y, series)


def noise_chart(title: str, y_title: str, series: list[Series]) -> Chart:
    """Plot scores against noise levels, over the part of 0 to 1 where they lie."""
    points = [point for each in series for point in each.points]
    ends = [min(1, max(0, y)) for each in series for _, *own in each.intervals for y in own]
    values = [*ends, *(y for _, y in points)]
    step = _round_ticks(max(values) - min(values), smallest_step=0.01)[1]
    first = math.floor(min(values) / step + 1e-9)
    last = max(first + 1, math.ceil(max(values) / step - 1e-9))
    x = Axis("Noise level p", _round_ticks(max(x for x, _ in points)), LEFT, RIGHT)
    y = Axis(y_title, [i * step for i in range(first, last + 1)], BOTTOM, TOP)
    return Chart(title, x, y, series)


def size_chart(title: str, series: Series) -> Chart:
    sizes = [size for size, _ in series.points] or [1]
    lowest = math.floor(math.log10(min(sizes)))
    highest = max(lowest + 1, math.ceil(math.log10(max(sizes))))
    ticks = [10.0**power for power in range(lowest, highest + 1)]
    x = Axis("Training rows of the class", ticks, LEFT, RIGHT, logarithmic=True)
    return Chart(title, x, Axis("Test F1", _round_ticks(1), BOTTOM, TOP), [series])
