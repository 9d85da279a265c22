"""A workload across machines, from summaries and with no database."""

from spectax.analysis.fleet import Filters
from spectax.analysis.fleet.across import Arrangement
from spectax.analysis.fleet.briefs import read_briefs, write_briefs


def across(summaries, workload, filters=None, group_by=None):
    by_id = {summary.machine.id: summary for summary in summaries}
    machines = read_briefs(
        (id_, one.machine.name, one.machine.cpu_model, dict(write_briefs(one)).get(workload))
        for id_, one in by_id.items()
    )
    return Arrangement(workload, machines, filters or Filters(), group_by).with_all_rows(by_id)
