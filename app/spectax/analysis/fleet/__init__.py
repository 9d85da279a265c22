"""Views across machines, built from a summary of each machine.

They compare each machine's ratios against its own baseline, and never absolute values.
"""

from spectax.analysis.fleet.across import runs_behind
from spectax.analysis.fleet.overview import overview
from spectax.analysis.fleet.summary import summarise
from spectax.analysis.fleet.types import (
    FACETS,
    Across,
    Cell,
    Facet,
    Filters,
    Group,
    MachineSummary,
    Overview,
    Row,
)

__all__ = [
    "FACETS",
    "Across",
    "Cell",
    "Facet",
    "Filters",
    "Group",
    "MachineSummary",
    "Overview",
    "Row",
    "overview",
    "runs_behind",
    "summarise",
]
