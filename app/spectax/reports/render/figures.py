"""The numbering of a page's charts, by which Plotly's figure of each has an address.

The figure of a page's Nth chart is the page's own address with `plotly=N`. It is answered by
rendering that page, so it has the page's access rules and masking, whatever kind of page that is.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from spectax.reports.charts.chart import Chart

ARGUMENT = "plotly"

_PAGE: ContextVar[tuple[str, list[Chart]] | None] = ContextVar("page", default=None)


@contextmanager
def numbering(address: str) -> Iterator[list[Chart]]:
    """Collect the charts that are drawn for the page at `address`, in their order."""
    charts: list[Chart] = []
    token = _PAGE.set((f"{address}{'&' if '?' in address else '?'}{ARGUMENT}=", charts))
    try:
        yield charts
    finally:
        _PAGE.reset(token)


def figure_address(chart: Chart) -> str | None:
    """Give the chart the page's next number. A chart in a file has no address."""
    if (page := _PAGE.get()) is None:
        return None
    start, charts = page
    charts.append(chart)
    return f"{start}{len(charts)}"
