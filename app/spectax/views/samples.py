"""One test's samples, by configuration, host, boot and run."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel, Field

from spectax.analysis.comparison.filter import select
from spectax.analysis.comparison.types import Comparison, MachineRef, TestRef
from spectax.analysis.order import id_of, refer
from spectax.analysis.stats.tally import boot_of, hosts_of, mean_of
from spectax.model.errors import NotFoundError
from spectax.model.measurement import outliers_among
from spectax.model.records import ConfigRecord, tests_of
from spectax.model.units import convert
from spectax.reports.charts.samples import samples_chart
from spectax.reports.display import Display
from spectax.reports.text.tables import tables
from spectax.store.runs import RunSamples, get_samples
from spectax.views.base import Context, Source, View
from spectax.views.toolkit.arguments import Arguments
from spectax.views.toolkit.compare_query import CompareQuery
from spectax.views.toolkit.compared import load_comparison
from spectax.views.toolkit.filters import Applied, filters_of
from spectax.views.toolkit.one_machine import filters_on_page


class SampledRun(BaseModel):
    id: str
    measured_at: datetime
    unit: str
    mean: float
    samples: list[float]
    outliers: list[float]


class SampledBoot(BaseModel):
    host: str | None
    boot_id: str | None
    runs: list[SampledRun]


class SampledHost(BaseModel):
    name: str | None = Field(description="Null for the runs that name no host.")
    mean: float = Field(description="Of its boots, in the test's unit.")
    odd: bool = Field(description="Its value, or its own ratio, lies far from the other hosts'.")


class SampledConfig(BaseModel):
    id: str
    label: str
    position: int
    hosts: list[SampledHost] = Field(description="Empty unless the runs name several hosts.")
    boots: list[SampledBoot]


class Samples(BaseModel):
    machine: MachineRef
    test: TestRef
    configs: list[SampledConfig] = Field(description="The baseline first.")
    simulated: bool


class SamplesView(View):
    """One test's samples, by configuration, host, boot and run."""

    kind = "samples"
    path = "/compare/samples/{test_id}"
    api_path = "/api/v1/compare/samples/{test_id}"
    query_type = CompareQuery
    result_type = Samples

    result: Samples

    def __init__(self, source: Source, arguments: Arguments) -> None:
        self._arguments = arguments
        self._compared = compared = load_comparison(source, arguments.read(CompareQuery))
        test = _find_test(compared.whole, arguments.in_path["test_id"])
        runs = [run for config in compared.configs for run in config.runs]
        spellings = {spelling for spelling in tests_of(runs) if id_of(spelling) == test.id}
        measured = {
            run.id: run.measurements[index]
            for run in runs
            for index, spelling in enumerate(run.measurements.tests)
            if spelling in spellings
        }
        self._stored = get_samples(source.database, measured, spellings)
        means = {run_id: measurement.mean for run_id, measurement in measured.items()}
        self._odd_hosts = {
            host
            for candidate in compared.whole.candidates
            for row in candidate.tests
            if row.id == test.id
            for host in row.odd_hosts
        }
        sampled_runs = [run for run in runs if run.id in measured]
        is_pool = len(hosts_of(sampled_runs)) > 1
        configs = []
        for config in compared.configs:
            boots = _boots(config, self._stored, means, is_pool)
            configs.append(
                SampledConfig(
                    id=config.id,
                    label=config.label,
                    position=config.position,
                    hosts=_hosts(boots, test.unit, self._odd_hosts) if is_pool else [],
                    boots=boots,
                )
            )
        self.result = Samples(
            machine=compared.whole.machine,
            test=test,
            configs=configs,
            simulated=compared.whole.simulated,
        )

    def filters(self) -> list[Applied]:
        """Those that pick tests do not bear on one test's samples."""
        pick_tests = {name for name, one in filters_of(CompareQuery).items() if one.offered_by}
        return [one for one in filters_on_page(self._compared) if one.argument not in pick_tests]

    def page(self) -> Context:
        test = self.result.test
        display = self._arguments.read(Display)
        results = tables(select(self._compared.whole, tests=[test.id]), display)
        return {
            "samples": self.result,
            "display": display,
            "odd_hosts": sorted(self._odd_hosts),
            "chart": samples_chart(test, self._compared.configs, self._stored, self._odd_hosts),
            "rows": [row for table in results for row in table.rows if row.test_id],
        }


def _find_test(comparison: Comparison, test_id: str) -> TestRef:
    for candidate in comparison.candidates:
        for row in (*candidate.tests, *candidate.skipped):
            if row.id == test_id:
                return refer(row)
    raise NotFoundError(f"this comparison has no test with the id {test_id!r}")


def _boots(
    config: ConfigRecord, stored: Sequence[RunSamples], means: dict[str, float], is_pool: bool
) -> list[SampledBoot]:
    """In upload order, and in a pool by the hosts' names."""
    runs = {run.id: run for run in config.runs}
    boots: dict[tuple[str | None, str], SampledBoot] = {}
    for run_id, test, samples in stored:
        if run := runs.get(run_id):
            key = run.host if is_pool else None, boot_of(run)
            boot = boots.setdefault(key, SampledBoot(host=run.host, boot_id=run.boot_id, runs=[]))
            boot.runs.append(
                SampledRun(
                    id=run_id,
                    measured_at=run.measured_at,
                    unit=test.unit,
                    mean=means[run_id],
                    samples=samples,
                    outliers=outliers_among(samples),
                )
            )
    found = list(boots.values())
    return sorted(found, key=lambda boot: boot.host or "") if is_pool else found


def _hosts(boots: Sequence[SampledBoot], unit: str, odd: set[str]) -> list[SampledHost]:
    values = defaultdict(list)
    for boot in boots:
        values[boot.host].append(mean_of([convert(run.mean, run.unit, unit) for run in boot.runs]))
    return [
        SampledHost(name=host, mean=mean_of(of_boots), odd=host in odd)
        for host, of_boots in values.items()
    ]
