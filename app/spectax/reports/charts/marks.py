"""What every kind of chart does alike: marks for effects, legends, and what is left out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from spectax.analysis.comparison.types import Effect
from spectax.reports.charts.axes import Bounded
from spectax.reports.charts.chart import Axis, Chart, ChartSeries, Key, Mark
from spectax.reports.charts.palette import NEUTRAL, shade, shade_keys
from spectax.reports.display import Display, Values
from spectax.reports.text.numbers import bare_interval, effect_text
from spectax.reports.text.words import verdict_text

T = TypeVar("T")

WHISKERS = "Whiskers are 95% intervals."
PROVISIONAL_KEY = Key("provisional: too few boots or hosts", NEUTRAL, provisional=True)
INCONCLUSIVE_KEY = Key("inconclusive: figure in brackets", NEUTRAL, inconclusive=True)


def effect_mark(
    place: float,
    point: Bounded,
    effect: Effect,
    values: Values,
    target: str | None = None,
    text: str = "",
    more: str = "",
) -> Mark:
    """The mark for an effect, drawn at `point`.

    `text` stands in for the effect's own figure, and `more` adds a line to the details.
    """
    figure, interval = effect_text(effect, values)
    inconclusive = effect.verdict == "inconclusive"
    value, low, high = point
    return Mark(
        place=place,
        value=value,
        low=low,
        high=high,
        text=f"({text or figure})" if inconclusive else text or figure,
        detail=f"{figure} ({interval})\n{verdict_text(effect)}\n{more}".rstrip(),
        target=target,
        provisional=effect.provisional,
        inconclusive=inconclusive,
        verdict=effect.verdict,
        shade=shade(effect.relative, inconclusive),
        interval="" if text else bare_interval(effect, values),
        short_interval="" if text else bare_interval(effect, values, narrow=True),
        relative=effect.relative,
    )


def ratio_values(display: Display) -> Values:
    """What to draw of a ratio that has no absolute value, such as a summary."""
    return "slowdown" if display.values == "slowdown" else "relative"


def bounded(series: Iterable[ChartSeries]) -> list[Bounded]:
    return [(mark.value, mark.low, mark.high) for one in series for mark in one.marks]


def as_heat_map(chart: Chart, values: Values) -> Chart:
    """The same marks as cells, with a column for each series."""
    ratios, slowdown = [mark.relative for mark in chart.marks], values == "slowdown"
    legend = shade_keys(min(ratios), max(ratios), slowdown) + doubt_keys(chart.series)
    meaning = "slowdown against" if slowdown else "performance relative to"
    notes = [f"Colour is {meaning} the baseline."] if values == "absolute" else []
    return replace(chart, kind="heatmap", legend=legend, notes=notes)


def series_keys(series: Iterable[ChartSeries]) -> list[Key]:
    return [Key(one.label, one.colour) for one in series]


def doubt_keys(series: Iterable[ChartSeries]) -> list[Key]:
    marks = [mark for one in series for mark in one.marks]
    keys = []
    if any(mark.provisional for mark in marks):
        keys.append(PROVISIONAL_KEY)
    if any(mark.inconclusive for mark in marks):
        keys.append(INCONCLUSIVE_KEY)
    return keys


def interval_notes(series: Iterable[ChartSeries], axis: Axis) -> list[str]:
    bounds = [(m.low, m.high) for s in series for m in s.marks if m.low is not None and m.high]
    if not bounds:
        return ["No intervals: the noise of these results is unknown."]
    if any(low < axis.low or high > axis.high for low, high in bounds):
        return ["Whiskers are 95% intervals; one with no end runs off the axis."]
    return [WHISKERS]


def distance(relative: float) -> float:
    """How far a ratio lies from no impact, such that a halving counts as much as a doubling."""
    return max(relative, 1 / relative)


def largest(items: Sequence[T], most: int, size: Callable[[T], float]) -> Sequence[T]:
    """The `most` largest of `items`, in their own order."""
    if len(items) <= most:
        return items
    ranked = sorted(range(len(items)), key=lambda index: -size(items[index]))
    return [items[index] for index in sorted(ranked[:most])]


def left_out_notes(shown: int, total: int, what: str) -> list[str]:
    if shown == total:
        return []
    return [f"Only the {shown:,} largest effects of {total:,} {what} are drawn; the CSV has all."]
