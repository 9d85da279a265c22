"""The cells and blocks that several documents have."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from spectax.analysis.comparison.types import ConfigRef, Effect, WorkloadResult
from spectax.model.phrases import count, listed, quoted, shortened_apart
from spectax.model.workloads import workload_title
from spectax.reports.charts.palette import colour
from spectax.reports.display import Display
from spectax.reports.documents.blocks import (
    Block,
    Column,
    Fold,
    Link,
    Note,
    Omission,
    Row,
    Span,
    Table,
    Text,
    separated,
)
from spectax.reports.text.exposure import exposure_lines, open_in_brief
from spectax.reports.text.numbers import effect_text
from spectax.reports.text.words import verdict_text

LEFT_OPEN = "Left open"
MOST_RUNS = 300


class Credited(Protocol):
    method: int
    threshold: float
    sources: list[str]


def credit(subject: Credited) -> str:
    sources = f" Data: {listed(subject.sources, 10)}" if subject.sources else ""
    threshold = f"equivalent means within ±{subject.threshold:g}%"
    return f"Spectax, method {subject.method}; {threshold}.{sources}"


class Effects:
    """The figure, interval and verdict of the effects that one document shows."""

    def __init__(self, display: Display, headlined: Iterable[Effect] = ()) -> None:
        """If all that a headline speaks for are provisional, it says so, and no verdict does."""
        self.values = display.values
        self._marks_provisional = {effect.provisional for effect in headlined} != {True}
        self.columns = [
            Column("Slowdown" if self.values == "slowdown" else "Relative", "figure"),
            Column("95% interval", "figure"),
            Column("Verdict", "verdict"),
        ]

    def cells(self, effect: Effect, marks: Sequence[str] = ()) -> list[Text]:
        figure, interval = effect_text(effect, self.values)
        verdict = verdict_text(effect) if self._marks_provisional else effect.verdict
        return [
            Span(figure, tone="strong", provisional=effect.provisional and self._marks_provisional),
            interval,
            Span(verdict, tone=effect.verdict, marks=marks),
        ]


def config_name(config: ConfigRef, marks: Sequence[str] = ()) -> Span:
    return Span(config.label, colour=colour(config.position), marks=marks)


def omission(total: int, shown: int, noun: str = "row") -> list[Block]:
    return [Omission(count(total - shown, f"more {noun}"))] if total > shown else []


def left_open(
    configs: Sequence[ConfigRef], in_brief: Sequence[ConfigRef], more: Sequence[str] = ()
) -> list[Block]:
    """What the configurations leave open. The line that stands for it speaks of `in_brief`."""
    if not configs:
        return []
    labels = shortened_apart(one.label for one in configs)
    brief = "; ".join(f"{quoted(labels[one.label])} {open_in_brief(one, 2)}" for one in in_brief)
    return [Fold(LEFT_OPEN, [Note([*exposure_lines(configs), *more])], brief)]


def summary_table(
    title: str,
    named: Sequence[tuple[Span, WorkloadResult]],
    display: Display,
    effects: Effects,
    first_column: str,
) -> Table:
    """Workloads' summaries under their names. A name's link opens each of its workloads."""
    if display.sort == "effect":
        named = sorted(named, key=lambda one: one[1].relative)
    rows = []
    for name, result in named:
        link = name.link and name.link._replace(
            arguments={**name.link.arguments, "workload": result.workload, "page": None}
        )
        workload = Span(workload_title(result.workload), link=link)
        rows.append(Row([name._replace(link=None), workload, *effects.cells(result)]))
    columns = [Column(first_column, "name"), Column("Workload", "label"), *effects.columns]
    return Table(title, columns, rows)


def run_links(run_ids: Sequence[str], way_back: str = "") -> list[str | Span]:
    links = [
        Span(run_id, link=Link(f"/runs/{run_id}", anchor=way_back, view="remembered"))
        for run_id in run_ids[:MOST_RUNS]
    ]
    more = len(run_ids) - len(links)
    return [*separated(links), f" and {more:,} more in the JSON" if more else ""]
