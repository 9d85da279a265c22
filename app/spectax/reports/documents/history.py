"""A history as a document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from spectax.analysis.comparison.types import TestRef
from spectax.analysis.history.types import History, HistoryPoint, HistorySeries, Period
from spectax.model.phrases import count, quoted
from spectax.reports.charts.history import Panel, history_chart, panels
from spectax.reports.display import Display
from spectax.reports.documents.base import (
    Document,
    Frame,
    Picture,
    Section,
    TextTable,
    credit,
    effect_columns,
)
from spectax.reports.documents.cells import (
    CAVEAT_COLUMNS,
    EFFECT_COLUMNS,
    effect_cells,
    remark_rows,
    sides_cells,
)
from spectax.reports.render.spreadsheet import Cells, spreadsheet
from spectax.reports.text.exposure import exposure_lines
from spectax.reports.text.history import (
    HOW_TO_READ,
    dates_text,
    history_headline,
    history_warning_lines,
    version_text,
)
from spectax.reports.text.numbers import amount, effect_text
from spectax.reports.text.steps import changes_text, step_text, update_text
from spectax.reports.text.terms import terms_of
from spectax.reports.text.words import params_text, verdict_text

MOST_PANELS = 24
"""Of a page or an image. The CSV has them all."""
COLUMNS = (
    *("kind", "machine", "series", "workload", "test", "params", "metric", "unit"),
    *("at", "until", "nights", "kernel", "microcode", "baseline", "config"),
    *EFFECT_COLUMNS,
    *("baseline_mean", "mean", "before", "after"),
    *CAVEAT_COLUMNS,
)


@dataclass
class HistoryDocument(Document):
    history: History
    display: Display

    def frame(self) -> Frame:
        history, terms = self.history, terms_of(self.display.values)
        steps = [
            f"{step_text(step, terms)}. Also changed then: {changes_text(step.changes)}."
            for step in history.steps
        ]
        context = [f"The baseline is {quoted(history.baseline.label)}. {HOW_TO_READ}"]
        if more := len(panels(history)[MOST_PANELS:]):
            context.append(f"An image leaves out at least {count(more, 'chart')}.")
        return Frame(
            title=f"History of {history.machine.name} · {history.machine.cpu_model}",
            headline=history_headline(history, terms),
            context=context if history.series else [],
            exposure=Section("Left open", latest_exposure_lines(history)),
            remarks=[Section("Steps", steps), Section("Warnings", history_warning_lines(history))],
            credit=credit(history),
        )

    def body(self) -> Sequence[Section | TextTable]:
        return [points_table(self.history, one, self.display) for one in panels(self.history)]

    def picture(self) -> Picture:
        shown = panels(self.history)[:MOST_PANELS]
        return Picture(self.frame(), [history_chart(self.history, p, self.display) for p in shown])

    def csv(self) -> str:
        shared = {"machine": self.history.machine.name, "simulated": self.history.simulated}
        return spreadsheet(COLUMNS, ({**shared, **row} for row in _rows(self.history)))


def latest_exposure_lines(history: History) -> list[str]:
    """What the two sides of each series' latest point leave open."""
    periods = {period.id: period for period in history.periods}
    latest = [periods[max(one.points, key=lambda p: p.at).period_id] for one in history.series]
    ids = {id_ for period in latest for id_ in (period.baseline_id, period.config_id)}
    sides = [config for config in history.configs if config.id in ids]
    return exposure_lines(sides) if sides else []


def points_table(history: History, panel: Panel, display: Display) -> TextTable:
    """A row for each point, in the order of the panel's series and their points."""
    periods = {period.id: period for period in history.periods}
    columns = ["Measured", "Configuration", "Kernel", *effect_columns(display)]
    if panel.series[0].test:
        columns += ["Baseline", "Candidate"]
    rows = [
        _table_row(one, point, periods[point.period_id], display)
        for one in panel.series
        for point in one.points
    ]
    return TextTable(panel.title, columns, rows)


def _table_row(
    series: HistorySeries, point: HistoryPoint, period: Period, display: Display
) -> list[str]:
    row = [dates_text(period), series.label, version_text(period)]
    row += [*effect_text(point, display.values), verdict_text(point)]
    if series.test and point.baseline_value and point.value:
        row += [amount(side.mean, series.test.unit) for side in (point.baseline_value, point.value)]
    return row


def _test_cells(test: TestRef | None) -> Cells:
    if test is None:
        return {}
    params = params_text(test.params)
    return {"test": test.test, "params": params, "metric": test.metric, "unit": test.unit}


def _rows(history: History) -> Iterator[Cells]:
    configs = {config.id: config for config in history.configs}
    of_periods = {
        period.id: {
            "at": period.at.isoformat(),
            "until": period.until.isoformat(),
            "nights": period.nights,
            "kernel": period.kernel,
            "microcode": period.microcode,
            **sides_cells(configs[period.baseline_id], configs[period.config_id]),
        }
        for period in history.periods
    }
    for one in history.series:
        named = {"series": one.label, "workload": one.workload, **_test_cells(one.test)}
        for point in one.points:
            yield {
                "kind": "point",
                **named,
                **of_periods[point.period_id],
                **effect_cells(point, history.simulated),
                "baseline_mean": point.baseline_value and point.baseline_value.mean,
                "mean": point.value and point.value.mean,
            }
    for step in history.steps:
        yield {
            "kind": "step",
            "series": step.label,
            "workload": step.workload,
            **_test_cells(step.test),
            "at": step.at.isoformat(),
            "before": step.before,
            "after": step.after,
            "note": f"Also changed then: {changes_text(step.changes)}.",
        }
    for update in history.updates:
        yield {"kind": "update", "at": update.at.isoformat(), "note": update_text(update.changes)}
    yield from remark_rows("warning", history_warning_lines(history))
    yield from remark_rows("source", history.sources)
