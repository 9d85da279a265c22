"""The cells that every CSV has. A row carries its own caveats, as it may be copied alone."""

from collections.abc import Iterable, Iterator, Sequence

from spectax.analysis.comparison.types import ConfigRef, Effect
from spectax.reports.display import Display
from spectax.reports.render.spreadsheet import Cells, spreadsheet
from spectax.reports.text.exposure import open_cell
from spectax.reports.text.words import SIMULATED, provisional_text

EFFECT_COLUMNS = ("relative", "low", "high", "slowdown", "basis", "verdict", "provisional")
CAVEAT_COLUMNS = ("simulated", "note", "baseline_leaves_open", "leaves_open")
_SLOWDOWN_BOUNDS = ("slowdown_low", "slowdown_high")


def effect_sheet(columns: Sequence[str], rows: Iterable[Cells], display: Display) -> str:
    """The CSV. A view of slowdowns also has their intervals, after the columns that all have."""
    if display.values == "slowdown":
        return spreadsheet([*columns, *_SLOWDOWN_BOUNDS], rows)
    plain = ({name: row[name] for name in row if name not in _SLOWDOWN_BOUNDS} for row in rows)
    return spreadsheet(columns, plain)


def effect_cells(effect: Effect, simulated: bool) -> Cells:
    note = effect_note(effect, simulated)
    names = (*EFFECT_COLUMNS, *_SLOWDOWN_BOUNDS)
    return {name: getattr(effect, name) for name in names} | {"note": note}


def effect_note(effect: Effect, simulated: bool, *more: str) -> str:
    provisional = provisional_text([effect]) if effect.provisional else None
    return note_cell(simulated, provisional, effect.note, *more)


def note_cell(simulated: bool, *more: str | None) -> str:
    caveats = [SIMULATED if simulated else None, *more]
    return " ".join(filter(None, caveats))


def remark_rows(kind: str, lines: Iterable[str]) -> Iterator[Cells]:
    return ({"kind": kind, "note": line} for line in lines)


def sides_cells(baseline: ConfigRef, config: ConfigRef) -> Cells:
    return {
        "baseline": baseline.label,
        "config": config.label,
        "baseline_leaves_open": open_cell(baseline),
        "leaves_open": open_cell(config),
    }
