"""A workload across machines, as charts."""

from collections.abc import Sequence

from spectax.analysis.comparison.weight import AnySummary
from spectax.analysis.fleet.listing import GroupedRow, Listing
from spectax.analysis.fleet.types import Across, Figure, Group
from spectax.model.phrases import count, listed
from spectax.model.workloads import workload_title
from spectax.reports.charts import axes, marks
from spectax.reports.charts.chart import Axis, Chart, ChartSeries, Mark, RowLabel
from spectax.reports.charts.palette import colour, symbol
from spectax.reports.display import DEFAULT_DISPLAY, Display
from spectax.reports.text.fleet import facet_title, group_title, pair_title
from spectax.reports.text.numbers import percent, signed
from spectax.reports.text.order import ordered_groups
from spectax.reports.text.terms import terms_of
from spectax.reports.text.words import marked_simulated

MOST_ROWS = 60


def fleet_charts(
    across: Across,
    display: Display = DEFAULT_DISPLAY,
    most_rows: int = MOST_ROWS,
    listing: Listing | None = None,
) -> list[Chart]:
    """A chart of the groups, if there are several, and then one of the machines.

    Absolute values of different machines cannot be compared, so these always show ratios.
    With a `listing`, the view need not hold its rows.
    """
    listing = listing or Listing.of(across)
    if not listing.rows:
        return []
    display = display.model_copy(update={"values": marks.ratio_values(display)})
    drawn = drawn_rows(listing, most_rows)
    points = [axes.in_points(row.result, display.values) for _, row in drawn]
    means = [_group_mark(0, group.figure, display).value for group in across.groups]
    axis = axes.effect_axis([*points, *((mean, None, None) for mean in means)], display.values)
    found = [_machines(across, listing, display, axis, most_rows)]
    if across.group_by and len(across.groups) > 1:
        found.insert(0, _groups(across, display, axis, most_rows))
    return found


def _groups(across: Across, display: Display, axis: Axis, most_rows: int) -> Chart:
    ordered = ordered_groups(across, display)
    groups = marks.largest(ordered, most_rows, lambda g: marks.distance(g.figure.relative))
    bars = [_group_mark(row, group.figure, display) for row, group in enumerate(groups)]
    series = [ChartSeries("Geometric mean of machines", colour(0), symbol(0), bars)]
    rows = [_group_label(group) for group in groups]
    notes = ["Each bar is the geometric mean of its machines, and has no interval."]
    remarks = {group.figure.note for group in groups if group.figure.note}
    for note in sorted(remarks):
        notes.append(f"* {listed(group_title(g) for g in groups if g.figure.note == note)}: {note}")
    notes += marks.left_out_notes(len(groups), len(across.groups), "groups")
    title = f"{workload_title(across.workload)} by {facet_title(across.group_by or '')}"
    return Chart(
        kind="bars",
        title=title,
        subtitle="",
        axis=axis,
        series=series,
        rows=rows,
        legend=marks.doubt_keys(series),
        notes=notes,
        workload=across.workload,
    )


def _group_label(group: Group) -> RowLabel:
    text = f"{group_title(group)} · {count(group.figure.machines, 'machine')}"
    return RowLabel(f"{text} *" if group.figure.note else text)


def _group_mark(row: int, figure: Figure, display: Display) -> Mark:
    slowdown = display.values == "slowdown"
    value = figure.slowdown if slowdown else figure.relative
    text = signed(value) if slowdown else percent(value)
    text = f"({text})" if figure.inconclusive else text
    detail = (
        f"{text}\nits machines: {terms_of(display.values).extent(figure.lowest, figure.highest)}"
    )
    return Mark(
        place=row,
        value=value * 100,
        low=None,
        high=None,
        text=text,
        detail=detail,
        provisional=figure.provisional,
        inconclusive=figure.inconclusive,
    )


def drawn_rows(listing: Listing, most_rows: int) -> Sequence[GroupedRow]:
    return marks.largest(listing.rows, most_rows, lambda one: effect_size(one.row.result))


def effect_size(result: AnySummary) -> float:
    """Where a chart has no room for all rows, it draws those for which this is largest."""
    return marks.distance(result.relative)


def _machines(
    across: Across, listing: Listing, display: Display, axis: Axis, most_rows: int
) -> Chart:
    rows: list[RowLabel] = []
    bars, current = [], None
    places = {(g.name, g.simulated): n for n, g in enumerate(ordered_groups(across, display))}
    drawn = sorted(
        drawn_rows(listing, most_rows), key=lambda one: places[one.group.name, one.group.simulated]
    )
    for group, row in drawn:
        if group is not current and len(across.groups) > 1:
            rows.append(RowLabel(group_title(group), strong=True))
        current, result = group, row.result
        point = axes.in_points(result, display.values)
        more = f"{row.machine.cpu_model}\n{pair_title(row.pair)}"
        bars.append(
            marks.effect_mark(len(rows), point, result, display.values, row.machine.id, more=more)
        )
        crossing = " (across kernels)" if row.pair.cross_kernel else ""
        rows.append(RowLabel(f"{row.machine.name} · {row.pair.config.label}{crossing}"))
    series = [ChartSeries("Against its own baseline", colour(1), symbol(1), bars)]
    notes = marks.interval_notes(series, axis)
    notes += marks.left_out_notes(len(bars), across.row_count(), "pairs")
    # Among measured machines, simulated ones lie under a heading that says so.
    simulated = all(group.simulated for group in across.groups)
    return Chart(
        kind="bars",
        title=marked_simulated(f"{workload_title(across.workload)} by machine", simulated),
        subtitle="Each against its own baseline",
        axis=axis,
        series=series,
        rows=rows,
        legend=marks.doubt_keys(series),
        notes=notes,
        workload=across.workload,
    )
