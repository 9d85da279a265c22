"""A workload across machines, from summaries and with no database."""

from spectax.analysis.fleet import Filters
from spectax.analysis.fleet.across import Arrangement
from spectax.analysis.fleet.briefs import MachineBriefs, briefs_of


def across(summaries, workload, filters=None, group_by=None):
    by_id = {summary.machine.id: summary for summary in summaries}
    machines = [
        MachineBriefs(
            id_, one.machine.name, one.machine.cpu_model, dict(briefs_of(one)).get(workload)
        )
        for id_, one in by_id.items()
    ]
    return Arrangement(workload, machines, filters or Filters(), group_by).with_all_rows(by_id)
