"""A workload across machines, from summaries and with no database."""

from spectax.analysis.fleet.across import Arrangement
from spectax.analysis.fleet.briefs import RowlessMachine, read_briefs, write_briefs
from spectax.analysis.fleet.types import Filters


def across(summaries, workload, filters=None, group_by=None):
    by_id = {summary.machine.id: summary for summary in summaries}
    texts = (dict(write_briefs(one)).get(workload) for one in by_id.values())
    rowless = [
        RowlessMachine(id_, one.machine.name, one.machine.cpu_model, one.unpaired.get(workload))
        for id_, one in by_id.items()
        if workload not in one.results
    ]
    rows = read_briefs(filter(None, texts))
    return Arrangement(workload, rows, rowless, filters or Filters(), group_by).with_all_rows(by_id)
