"""A workload across machines as a document."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from spectax.analysis.fleet.listing import Listing
from spectax.analysis.fleet.types import Across, Figure, Row
from spectax.model.phrases import count, listed, quoted, shortened_apart
from spectax.model.workloads import workload_title
from spectax.reports.charts.fleet import drawn_rows, fleet_charts
from spectax.reports.display import Display
from spectax.reports.documents.across_csv import across_csv
from spectax.reports.documents.base import (
    Document,
    Frame,
    Picture,
    Section,
    TextTable,
    credit,
    effect_columns,
)
from spectax.reports.text import fleet
from spectax.reports.text.exposure import leaves_open, open_cell
from spectax.reports.text.numbers import effect_text, percent, signed
from spectax.reports.text.order import ordered_groups
from spectax.reports.text.terms import Terms, terms_of
from spectax.reports.text.warnings import fleet_warning_lines
from spectax.reports.text.words import PROVISIONAL, verdict_text

MOST_MACHINES = 30
"""In one image."""


@dataclass
class AcrossDocument(Document):
    across: Across
    display: Display

    def frame(self) -> Frame:
        return _frame(self.across, self.across.rows, terms_of(self.display.values))

    def body(self) -> Sequence[Section | TextTable]:
        return _body(self.across, self.display)

    def picture(self) -> Picture:
        listing = Listing.of(self.across)
        drawn = [row for _, row in drawn_rows(listing, MOST_MACHINES)]
        charts = fleet_charts(self.across, self.display, MOST_MACHINES, listing)
        return Picture(_frame(self.across, drawn, terms_of(self.display.values)), charts)

    def csv(self) -> str:
        return across_csv(self.across, self.display)


def _frame(across: Across, rows: Sequence[Row], terms: Terms) -> Frame:
    """The frame for a view across machines that shows only `rows`."""
    exposed = defaultdict(list)
    # Where lines must be cut, those of the faster sides are the ones to keep.
    faster = [(row, fleet.by_speed(row).faster) for row in rows]
    slower = [(row, fleet.by_speed(row).slower) for row in rows]
    for row, config in faster + slower:
        exposed[leaves_open(config)].append((config.label, row.machine.name))
    lines = [f"{_sides(sides)} {text}." for text, sides in exposed.items()]
    warnings = fleet_warning_lines(across, rows, terms)
    return Frame(
        f"{workload_title(across.workload)} across {count(across.machines, 'machine')}",
        fleet.fleet_headline(across, terms=terms),
        ["Baseline: each machine's own"],
        Section("Left open", lines),
        [Section("Left out", fleet.left_out_lines(across)), Section("Warnings", warnings)],
        credit(across),
    )


def _sides(sides: Sequence[tuple[str, str]]) -> str:
    machines, names = defaultdict(list), shortened_apart(machine for _, machine in sides)
    for label, machine in sides:
        machines[label].append(names[machine])
    named = [f"{quoted(label)} on {listed(on, 30)}" for label, on in machines.items()]
    return named[0] if len(named) == 1 else f"Each of {'; '.join(named)}"


def _body(across: Across, display: Display) -> list[TextTable]:
    columns = ["Machine", "CPU", "Pair", *effect_columns(display), "Left open by the faster"]
    ordered, shows_relative = ordered_groups(across, display), display.values != "slowdown"
    groups = [
        [
            fleet.group_title(group),
            f"{group.figure.machines:,}",
            *([percent(group.figure.relative)] if shows_relative else []),
            signed(group.figure.slowdown),
            terms_of(display.values).extent(group.figure.lowest, group.figure.highest),
            _figure_note(group.figure),
        ]
        for group in ordered
    ]
    heads = [
        "Group",
        "Machines",
        *(["Relative"] if shows_relative else []),
        "Slowdown",
        "Range",
        "Note",
    ]
    means = [TextTable("Geometric means", heads, groups)] if groups else []
    return means + [
        TextTable(
            fleet.group_title(group),
            columns,
            [_cells(across, r, display) for r in across.rows_of(group)],
        )
        for group in ordered
    ]


def _figure_note(figure: Figure) -> str:
    note = figure.note or ""
    return f"{note} {PROVISIONAL}".strip() if figure.provisional else note


def _cells(across: Across, row: Row, display: Display) -> list[str]:
    faster = fleet.by_speed(row).faster
    return [
        fleet.machine_title(row),
        row.machine.cpu_model,
        fleet.pair_title(row.pair),
        *effect_text(row.result, display.values),
        verdict_text(row.result),
        open_cell(faster),
    ]
