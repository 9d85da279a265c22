"""A workload across machines, worked out in the plainest way from every summary.

The server counts in the database instead. `tests/views/test_workload.py` holds the two together.
"""

from collections import Counter, defaultdict
from statistics import geometric_mean

from spectax.analysis.fleet import FACETS, Across, Filters, Group, Row
from spectax.analysis.fleet.across import FILTERED, MOST_NAMED, NOT_RUN
from spectax.analysis.fleet.types import FacetValue, Figure, LeftOut
from spectax.analysis.order import natural
from spectax.model import warnings
from spectax.model.cpu import cpu_key
from spectax.model.phrases import count
from spectax.model.state import kernel_order


def across(summaries, workload, filters=None, group_by=None):
    filters = filters or Filters()
    summaries = sorted(summaries, key=lambda summary: machine_order(summary.machine))
    every = [
        Row(machine=summary.machine, pair=summary.pairs[index], result=result, counted=False)
        for summary in summaries
        for index, result in summary.results.get(workload, [])
    ]
    cpus = {}
    for spelling in sorted(row.machine.cpu_model for row in every):
        cpus.setdefault(cpu_key(spelling), spelling)

    def values(row, argument):
        return {
            "vendor": [row.machine.vendor],
            "cpu": [cpus[cpu_key(row.machine.cpu_model)]],
            "kernel": [row.pair.config.kernel],
            "virtualization": [row.machine.virtualization],
            "mitigation": row.pair.mitigations or ["other changes"],
            None: ["All machines"],
        }.get(argument, [row.machine.id, row.machine.name])

    kept, unmatched = filtered(every, filters, values)
    shown = {row.machine.id for row in kept}
    rows, groups = grouped(kept, group_by, values)
    return Across(
        workload=workload,
        filters=filters,
        group_by=group_by,
        machines=len(shown),
        rows=rows,
        groups=groups,
        facets={facet: choices(every, facet, values) for facet in FACETS},
        left_out=left_out([one for one in summaries if one.machine.id not in shown], workload),
        warnings=[*unmatched, *warnings_of(kept, workload)],
        simulated=any(row.pair.simulated for row in kept),
        sources=sorted({s for one in summaries if one.machine.id in shown for s in one.sources}),
        cves=cves(kept),
    )


def machine_order(machine):
    return machine.simulated, natural(machine.name), machine.id


def value_order(facet, value):
    return (kernel_order(value), value) if facet == "kernel" else natural(value)


def filtered(every, filters, values):
    kept, unmatched = every, []
    for argument, wanted in filters:
        fold = cpu_key if argument == "cpu" else str.casefold

        def has(row, value):
            return fold(value) in map(fold, values(row, argument))  # noqa: B023

        if strays := sorted(v for v in wanted if not any(has(row, v) for row in every)):
            first = warnings.FirstFew.of(strays)
            unmatched.append(warnings.NoMatch(argument=argument, values=first))
        if argument == "hide_machine":
            kept = [row for row in kept if not any(has(row, value) for value in wanted)]
        elif wanted:
            kept = [row for row in kept if any(has(row, value) for value in wanted)]
    return kept, unmatched


def choices(rows, facet, values):
    holders = defaultdict(set)
    for row in rows:
        for value in values(row, facet):
            holders[value].add(row.machine.id)
    ordered = sorted(holders, key=lambda value: value_order(facet, value))
    return [FacetValue(value=value, machines=len(holders[value])) for value in ordered]


def grouped(kept, group_by, values):
    members = defaultdict(list)
    for row in kept:
        members[row.pair.simulated, " + ".join(values(row, group_by))].append(row)
    rows, groups = [], []
    for simulated, name in sorted(members, key=lambda key: (key[0], value_order(group_by, key[1]))):
        found = members[simulated, name]
        usual = commonest_set([row for row in kept if row.pair.simulated == simulated])
        counted = like_for_like(found, usual)
        for row in counted:
            row.counted = True
        machines = len({row.machine.id for row in found})
        group = Group(
            name=name,
            simulated=simulated,
            machines=machines,
            figure=figure(counted, machines, usual),
            rows=list(range(len(rows), len(rows) + len(found))),
        )
        groups.append(group)
        rows += sorted(found, key=lambda row: row.result.relative)
    return rows, groups


def commonest_set(rows):
    ran = {(row.machine.id, row.result.test_count, row.result.test_set) for row in rows}
    machines = Counter((size, test_set) for _, size, test_set in ran)
    _, commonest = max(machines, key=lambda key: (machines[key], key))
    return commonest


def like_for_like(rows, usual):
    rows = [row for row in rows if not row.pair.cross_kernel] or rows
    if all(row.result.test_set != usual for row in rows):
        usual = commonest_set(rows)
    latest = {row.machine.id: row for row in reversed(rows) if row.result.test_set == usual}
    return list(latest.values())


def figure(counted, machines, usual):
    first, ratios = counted[0], [row.result.relative for row in counted]
    relative = min(max(geometric_mean(ratios), min(ratios)), max(ratios))
    others = machines - len(counted)
    unsure = sum(row.result.verdict == "inconclusive" for row in counted)
    notes = {
        f"It leaves out {count(others, 'machine')} with other tests or two kernels.": others,
        "It rests on other tests than most machines ran.": first.result.test_set != usual,
        "It includes whatever else changed between kernels.": first.pair.cross_kernel,
        "Its machines switched on different mitigations.": any(
            row.pair.mitigations != first.pair.mitigations for row in counted
        ),
        f"It includes {count(unsure, 'inconclusive result')}.": unsure,
    }
    return Figure(
        relative=relative,
        slowdown=1 / relative - 1,
        lowest=min(ratios),
        highest=max(ratios),
        machines=len(counted),
        test_count=first.result.test_count,
        provisional=any(row.result.provisional for row in counted),
        inconclusive=unsure == len(counted),
        cross_kernel=first.pair.cross_kernel,
        comparable=first.result.test_set == usual,
        note=" ".join(note for note, holds in notes.items() if holds) or None,
    )


def left_out(summaries, workload):
    machines = defaultdict(list)
    for summary in summaries:
        reason = (
            FILTERED if workload in summary.results else summary.unpaired.get(workload, NOT_RUN)
        )
        machines[reason].append(summary.machine)
    return [
        LeftOut(reason=reason, count=len(found), machines=found[:MOST_NAMED])
        for reason, found in sorted(machines.items())
    ]


def warnings_of(rows, workload):
    if len({row.result.test_set for row in rows}) > 1:
        yield warnings.UnequalTestSets(among="machines", workloads=warnings.FirstFew.of([workload]))
    if crossing := sum(row.pair.cross_kernel for row in rows):
        yield warnings.CrossKernelPairs(count=crossing)
    if provisional := sum(row.result.provisional for row in rows):
        single_host = any(row.result.single_host for row in rows)
        yield warnings.ProvisionalResults(count=provisional, single_host=single_host)


def cves(rows):
    found = defaultdict(set)
    for row in rows:
        for exposed in (*row.pair.baseline.exposure, *row.pair.config.exposure):
            found[exposed.title].update(exposed.cves)
    return {title: sorted(ids) for title, ids in found.items()}
