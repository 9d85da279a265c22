"""The ranking of configurations by speed, with what matters in each, in words."""

from spectax.analysis.tradeoffs import Tradeoff, Tradeoffs
from spectax.model.phrases import listed, quoted
from spectax.model.workloads import workload_title
from spectax.reports.text.exposure import has_report, vulnerabilities_text

NO_REPORT = "Its kernel gave no report. What is not listed is unknown, and counts as mattering."
NONE_MATTERS = "No flaw that it reports as open matters here. What it does not report is unknown."
NOT_CLEAR = "It is not clearly slower than the one before it."


def order_text(tradeoffs: Tradeoffs) -> str:
    """What the order of the configurations rests on. It is empty if there is nothing to rank."""
    titles = [workload_title(workload) for workload in tradeoffs.ranked_by]
    if len(titles) == 1:
        return f"The configurations are ranked by speed in {titles[0]}, the fastest first."
    if titles:
        return (
            "The configurations are ranked by speed, the fastest first, by the geometric mean "
            f"of these workloads: {listed(titles, 6)}. One workload alone may rank them otherwise."
        )
    measured = [{row.workload for row in one.workloads} for one in tradeoffs.candidates]
    if any(measured) and not set.intersection(*filter(None, measured)):
        return "The configurations share no workload. Choose a workload to rank them by speed."
    return ""


def missing_cmdline_text(tradeoff: Tradeoff) -> str:
    """What stands for boot parameters where there are none to show."""
    if tradeoff.cmdline is None:
        return "not known"
    return "none that bear on mitigations or performance"


def mattering_cell(tradeoff: Tradeoff) -> str:
    text = vulnerabilities_text(tradeoff.mattering)
    if has_report(tradeoff.config):
        return text or "none reported"
    return f"{text}; the rest is unknown" if text else "unknown"


def ranking_lines(tradeoffs: Tradeoffs) -> list[str]:
    """A line for each configuration: its place, the flaws that matter and its boot parameters."""
    lines = []
    for one in tradeoffs.ranked:
        place = f"Rank {one.rank}" if one.rank else "Not ranked"
        if one.is_near_previous:
            place += ", not clearly slower than the one before"
        lines.append(
            f"{place}: {quoted(one.config.label)}. Flaws that matter: {mattering_cell(one)}. "
            f"Boot parameters: {one.cmdline or missing_cmdline_text(one)}"
        )
    return lines
