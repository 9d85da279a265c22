"""Bars for more configurations than a reader can tell apart by colour: named, and worst first."""

from collections import defaultdict
from dataclasses import replace

from spectax.reports.charts import marks
from spectax.reports.charts.chart import Chart, Mark, RowLabel

MOST_BY_COLOUR = 6
"""More series than this are named beside their bars, and not in a legend."""


def has_many_series(chart: Chart) -> bool:
    return len(chart.series) > MOST_BY_COLOUR


def ranked(chart: Chart) -> Chart:
    """The same bars with a row each. The chart's own rows become headings, if it has several."""
    by_row: dict[int, list[tuple[int, Mark]]] = defaultdict(list)
    for index, one in enumerate(chart.series):
        for mark in one.marks:
            by_row[int(mark.place)].append((index, mark))
    rows: list[RowLabel] = []
    series = [one._replace(marks=[]) for one in chart.series]
    for row, bars in sorted(by_row.items()):
        if len(by_row) > 1:
            targets = {mark.target for _, mark in bars}
            target = targets.pop() if len(targets) == 1 else None
            rows.append(RowLabel(chart.rows[row].text, strong=True, target=target))
        for index, mark in sorted(bars, key=lambda bar: bar[1].relative):
            series[index].marks.append(mark._replace(place=len(rows)))
            rows.append(RowLabel(series[index].label))
    subtitle = chart.subtitle
    if len(by_row) == 1:
        subtitle = " · ".join(filter(None, [chart.rows[min(by_row)].text, subtitle]))
    return replace(
        chart,
        kind="bars",
        subtitle=subtitle,
        series=series,
        rows=rows,
        legend=marks.doubt_keys(series),
        notes=["The worst comes first.", *marks.interval_notes(series, chart.axis)],
    )


def first_row_ranked(chart: Chart) -> Chart:
    """Only the first row of a chart, such as a heat map's Overall, as ranked bars."""
    series = [one._replace(marks=[m for m in one.marks if m.place == 0]) for one in chart.series]
    return ranked(replace(chart, subtitle="", series=[one for one in series if one.marks]))
